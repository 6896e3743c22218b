// grid_sample on volumes, at the sizes of VoxelMorph's brain scans.

#include "harness.hpp"

namespace bench::volumes_cases {
namespace {

void add_volume(const std::string& name, const dims<5>& shape, bool channels_last) {
  add_passes("volume/" + name + "/float", {.scatters = true},
             [=](trial& state, executor& ex, bool backward) {
               const dims<5> s = fit(shape);
               describe(state, s);
               const images<float, 5> x(ex, s, channels_last), dx(ex, s, channels_last),
                   y(ex, s, channels_last);
               const auto grid = generate<float, 5>(ex, {s[0], s[2], s[3], s[4], 3},
                                                    smooth_warp{3, s[2], s[3], s[4]});
               auto d_grid = strida::empty<float>(ex, grid.shape());
               measure(state, ex, (backward ? 2 : 1) * bytes_of(x.view, grid) + bytes_of(y.view),
                       strida::grid_sample(strida::with_grad(x.view, dx.view),
                                           strida::with_grad(grid, d_grid)),
                       y.view, backward);
             });
}

const bool registered = [] {
  constexpr int batch = on_gpu ? 2 : 1;
  add_volume("C1/NCDHW", {batch, 1, 160, 192, 224}, false);
  add_volume("C16/NCDHW", {batch, 16, 80, 96, 112}, false);
  add_volume("C16/NDHWC", {batch, 16, 80, 96, 112}, true);
  return true;
}();

}  // namespace
}  // namespace bench::volumes_cases
