#include "runtime/passes.hpp"

namespace strida::runtime {

const registration matmul_record({
    .name = "matmul",
    .inputs = {{"a", data_types, {3}, dependence::linear},
               {"b", data_types, {3}, dependence::linear}},
    .describe = [](const arguments& given) -> tensor_specs {
      const array& a = given.input("a");
      return {{a.type, detail::matmul_shape<lengths>(a.shape, given.shape("b"))}};
    },
    .passes = over<floating_types>([]<class T>(T, const arguments&, auto& pass) {
      pass.evaluate([](const auto& a, const auto& b) { return matmul(a, b); }, variable<T, 3>{"a"},
                    variable<T, 3>{"b"});
    }),
});

}  // namespace strida::runtime
