#include "runtime/passes.hpp"

namespace strida::runtime {

const registration stack_indices_record({
    .name = "stack_indices",
    .title = detail::stack_indices_op::name,
    .inputs = {{"indices", data_types, {2}},
               {"counts", data_types, {1}},
               {"query_counts", data_types, {1}}},
    .options = {computed(count_option("rows")), selector(flag_option("to_clouds"))},
    .describe = [](const arguments& given) -> tensor_specs {
      return {{given.input("indices").type, given.shape("indices")}};
    },
    .passes = over<int32_only>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const detail::stack_indices_op op{{}, given.number("rows"), given.flag("to_clouds")};
      pass.store(
          0, detail::stack_indices(op, read<T, 2>(given, "indices"), read<T, 1>(given, "counts"),
                                   read<T, 1>(given, "query_counts")));
    }),
});

}  // namespace strida::runtime
