#include "binding.hpp"

namespace binding::affine_grid_calls {
namespace {

constexpr arguments args{"affine_grid"};

// Python has sized the grid, so its size is not read again.

void forward(place where, const output& out, const input& theta, const std::vector<std::int64_t>&,
             bool align_corners) {
  args.with_real("theta", theta, [&]<class T>(T) {
    const auto matrices = args.view<T, 3>("theta", theta);
    if (out.ndim() == 4) {
      return strida::assign(
          executor_at(where), args.view<T, 4>("grid", out),
          strida::affine_grid(matrices, {out.shape(1), out.shape(2)}, {align_corners}));
    }
    const auto volume = args.view<T, 5>("grid", out);
    strida::assign(
        executor_at(where), volume,
        strida::affine_grid(matrices, {out.shape(1), out.shape(2), out.shape(3)}, {align_corners}));
  });
}

/// `strida::backward` on the whole grid would read `d_out` once for each column of theta. Two sums
/// serve instead: one over the outermost spatial axis, which gives every column but that axis's
/// own, and one over the other spatial axes.
void backward(place where, const output& d_theta, const input& d_out,
              const std::vector<std::int64_t>&, bool align_corners) {
  args.with_real("d_out", d_out, [&]<class T>(T) {
    const strida::grid_options options{align_corners};
    const auto gradient = args.view<T, 3>("d_theta", d_theta);
    const auto theta = unread_input(gradient, d_out);
    const auto from_sums = [&](const auto& dy, const auto& one_layer, const auto& layer_sums) {
      strida::backward(executor_at(where), one_layer, strida::sum(dy, 1, strida::keepdims));
      const auto centres =
          strida::select(strida::identity_grid<T>({d_out.shape(1), 1}, options), 3, 1);
      strida::assign(executor_at(where), gradient.select(2, gradient.shape()[1] - 1),
                     strida::sum(layer_sums * centres, 1));
    };
    if (d_out.ndim() == 4) {
      const auto dy = args.view<T, 4>("d_out", d_out);
      return from_sums(dy, strida::affine_grid(theta, {1, d_out.shape(2)}, options),
                       strida::sum(dy, 2));
    }
    const auto dy = args.view<T, 5>("d_out", d_out);
    from_sums(dy, strida::affine_grid(theta, {1, d_out.shape(2), d_out.shape(3)}, options),
              strida::sum(dy, {2, 3}));
  });
}

const registration registered([](nb::module_& scope) {
  define(scope, "affine_grid", forward);
  define(scope, "affine_grid_backward", backward);
});

}  // namespace
}  // namespace binding::affine_grid_calls
