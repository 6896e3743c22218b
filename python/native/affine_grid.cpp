#include "binding.hpp"

namespace binding {
namespace {

constexpr arguments args{"affine_grid"};

/// Calls use(expression, the view of `grid`).
template <class T, class Theta, class Grid, class Use>
void with_grid(const Theta& theta, const Grid& grid, bool align_corners, const Use& use) {
  if (grid.ndim() == 4)
    return use(strida::affine_grid(theta, {grid.shape(1), grid.shape(2)}, {align_corners}),
               args.view<T, 4>("grid", grid));
  const auto volume = args.view<T, 5>("grid", grid);
  use(strida::affine_grid(theta, {grid.shape(1), grid.shape(2), grid.shape(3)}, {align_corners}),
      volume);
}

// Python has sized the grid, so its size is not read again.

void forward(place where, const output& out, const input& theta, const std::vector<std::int64_t>&,
             bool align_corners) {
  args.with_real("theta", theta, [&]<class T>(T) {
    with_grid<T>(
        args.view<T, 3>("theta", theta), out, align_corners,
        [&](const auto& grid, const auto& y) { strida::assign(executor_at(where), y, grid); });
  });
}

void backward(place where, const output& d_theta, const input& d_out,
              const std::vector<std::int64_t>&, bool align_corners) {
  args.with_real("d_out", d_out, [&]<class T>(T) {
    with_grid<T>(
        unread_input(args.view<T, 3>("d_theta", d_theta), d_out), d_out, align_corners,
        [&](const auto& grid, const auto& dy) { strida::backward(executor_at(where), grid, dy); });
  });
}

const registration registered([](nb::module_& module) {
  define(module, "affine_grid", forward);
  define(module, "affine_grid_backward", backward);
});

}  // namespace
}  // namespace binding
