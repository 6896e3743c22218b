#include "binding.hpp"

namespace binding::grid_sample_calls {
namespace {

constexpr arguments args{"grid_sample"};

strida::grid_sample_options options_of(int mode, int padding, bool align_corners) {
  return {strida::interpolation{mode}, strida::padding{padding}, align_corners};
}

template <int Rank>
void forward(place where, const output& out, const input& image, const input& grid, int mode,
             int padding, bool align_corners) {
  args.with_types(image, grid, [&]<class T, class G>(T, G) {
    const auto sampled =
        strida::grid_sample(args.view<T, Rank>("input", image), args.view<G, Rank>("grid", grid),
                            options_of(mode, padding, align_corners));
    strida::assign(executor_at(where), args.view<T, Rank>("out", out), sampled);
  });
}

// The two gradients are separate passes in any case, so each has its own call.
template <int Rank>
void backward(place where, const gradient& d_image, const gradient& d_grid, const input& d_out,
              const input& image, const input& grid, int mode, int padding, bool align_corners) {
  args.with_types(image, grid, [&]<class T, class G>(T, G) {
    const auto x = args.view<T, Rank>("input", image);
    const auto g = args.view<G, Rank>("grid", grid);
    const auto run = [&](const auto& from, const auto& at) {
      strida::backward(executor_at(where),
                       strida::grid_sample(from, at, options_of(mode, padding, align_corners)),
                       args.view<T, Rank>("d_out", d_out));
    };
    if (d_image) run(strida::with_grad(x, args.view<T, Rank>("d_input", *d_image)), g);
    if (d_grid) run(x, strida::with_grad(g, args.view<G, Rank>("d_grid", *d_grid)));
  });
}

const registration registered([](nb::module_& scope) {
  define(scope, "grid_sample_2d", forward<4>);
  define(scope, "grid_sample_3d", forward<5>);
  define(scope, "grid_sample_2d_backward", backward<4>);
  define(scope, "grid_sample_3d_backward", backward<5>);
});

}  // namespace
}  // namespace binding::grid_sample_calls
