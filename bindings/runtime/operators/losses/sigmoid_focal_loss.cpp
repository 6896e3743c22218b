#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime {
namespace {

const registration sigmoid_focal_loss_record({
    .name = "sigmoid_focal_loss",
    .inputs = {{"logits", data_types, {2}, dependence::nonlinear, 0},
               {"targets", {type_of<std::int64_t>}, {1}, dependence::constant, 0}},
    .options = {with_default(real_option("gamma"), focal_loss_options{}.gamma),
                with_default(real_option("alpha"), focal_loss_options{}.alpha)},
    .stacks_along = 0,
    .describe = [](const arguments& given) -> tensor_specs {
      return {{given.input("logits").type, given.shape("logits")}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, auto& pass) {
      const focal_loss_options options{given.real("gamma"), given.real("alpha")};
      const auto targets = read<std::int64_t, 1>(given, "targets");
      pass.evaluate(
          [&](const auto& logits) { return sigmoid_focal_loss(logits, targets, options); },
          variable<T, 2>{"logits"});
    }),
});

}  // namespace
}  // namespace strida::runtime
