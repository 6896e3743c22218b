#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime {

/// For C. Python and ONNX have this operator of their own.
const registration topk_record({
    .name = "topk",
    .inputs = {{"input", data_types, {2}}},
    .options = {count_option("k"), with_default(flag_option("smallest"), !topk_options{}.largest)},
    .results = {"values", "indices"},
    .describe = [](const arguments& given) -> tensor_specs {
      const array& lines = given.input("input");
      const auto shape = detail::topk_shape<lengths>(lines.shape, 1, given.integer("k"));
      return {{lines.type, shape}, {type_of<std::int64_t>, shape}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const auto best = topk(pass.start(), read<T, 2>(given, "input"), given.number("k"),
                             {.largest = !given.flag("smallest")});
      pass.store(0, best.values.view());
      pass.store(1, best.indices.view());
    }),
});

}  // namespace strida::runtime
