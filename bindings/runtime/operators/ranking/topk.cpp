// For C. Python and ONNX have this operator of their own.

#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime::topk_records {
namespace {

void rank_lines(const arguments& given, forward_pass& pass) {
  real_types.dispatch(given.input("input").type, [&]<class T>(T) {
    const auto best = topk(pass.start(), read<T, 2>(given, "input"), given.integer("k").number(),
                           {.largest = !given.flag("smallest")});
    pass.store(0, best.values.view());
    pass.store(1, best.indices.view());
  });
}

const registration ranked({
    .name = "topk",
    .inputs = {{"input", real_types, {2}}},
    .options = {{.name = "k", .kind = option::form::integer, .least = 0},
                {"smallest", option::form::flag}},
    .results = {"values", "indices"},
    .describe = [](const arguments& given) -> std::vector<tensor_spec> {
      const lengths shape{given.input("input").shape[0], given.integer("k")};
      return {{given.input("input").type, shape}, {type_of<std::int64_t>, shape}};
    },
    .forward = rank_lines,
});

}  // namespace
}  // namespace strida::runtime::topk_records
