#include <cstdint>
#include <string>

#include "runtime/passes.hpp"

namespace strida::runtime {

const registration varlen_attn_record({
    .name = "varlen_attn",
    .inputs = {{"query", data_types, {3}, dependence::nonlinear},
               {"key", data_types, {3}, dependence::nonlinear},
               {"value", data_types, {3}, dependence::linear},
               {"cu_seq_q", {type_of<std::int32_t>}, {1}},
               {"cu_seq_k", {type_of<std::int32_t>}, {1}}},
    .options = {with_default(choice_option("causal", {"none", "upper_left", "lower_right"}),
                             attention_options{}.causal),
                empty_by_default(computed(reals_option("scale", 0)))},
    .describe = [](const arguments& given) -> tensor_specs {
      const array& query = given.input("query");
      return {{query.type, detail::dense_attention_shape(query.shape, given.shape("value"))}};
    },
    .passes = over<floating_types>([]<class T>(T, const arguments& given, auto& pass) {
      attention_options options{given.choice<causal_mask>("causal")};
      const std::vector<double>& scale = given.reals("scale");
      if (scale.size() > 1) given.fail("scale", "one number or none", std::to_string(scale.size()));
      if (!scale.empty()) options.scale = scale[0];
      pass.evaluate(
          [&](const auto& value, const auto& query, const auto& key) {
            return varlen_attn(query, key, value, read<std::int32_t, 1>(given, "cu_seq_q"),
                               read<std::int32_t, 1>(given, "cu_seq_k"), options);
          },
          variable<T, 3>{"value"}, variable<T, 3>{"query"}, variable<T, 3>{"key"});
    }),
});

}  // namespace strida::runtime
