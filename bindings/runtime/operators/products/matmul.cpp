#include "runtime/passes.hpp"

namespace strida::runtime::matmul_record {
namespace {

std::vector<tensor_spec> describe(const arguments& given) {
  const array& a = given.input("a");
  const lengths& b = given.input("b").shape;
  return {{a.type,
           {surely_less(a.shape[0], 2) && surely_less(0, a.shape[0]) ? b[0] : a.shape[0],
            a.shape[1], b[2]}}};
}

template <class Pass>
void run(const arguments& given, Pass& pass) {
  floating_types.dispatch(given.input("a").type, [&]<class T>(T) {
    pass.evaluate([](const auto& a, const auto& b) { return matmul(a, b); }, variable<T, 3>{"a"},
                  variable<T, 3>{"b"});
  });
}

const registration registered({
    .name = "matmul",
    .inputs = {{"a", floating_types, {3}, dependence::linear},
               {"b", floating_types, {3}, dependence::linear}},
    .describe = describe,
    .forward = run<forward_pass>,
    .backward = run<backward_pass>,
});

}  // namespace
}  // namespace strida::runtime::matmul_record
