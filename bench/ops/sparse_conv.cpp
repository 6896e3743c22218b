#include "harness.hpp"
#include "support/pipelines.hpp"
#include "support/scan.hpp"

namespace bench::sparse_conv_cases {
namespace {

constexpr strida::window_options halving{.kernel_size = 3, .stride = 2, .padding = 1};
constexpr strida::window_options keeping{.kernel_size = 3,
                                         .kind = strida::window_kind::submanifold};

/// A generated scan's voxels, or a solid block.
strida::sparse_sites<executor::space> sites_of(executor& ex, bool solid) {
  if (solid) {
    const auto ones = strida::eval(ex, strida::full(fit<5>({batch_scale, 40, 40, 40, 1}), 1.0F));
    return strida::find_sites(ex, ones);
  }
  static const auto points = example::generate_scan();
  const auto uploaded =
      strida::copy_to(ex, example::view_of(points).slice(0, 0, fit(std::ssize(points))));
  return strida::voxelize(ex, uploaded, example::street).sites();
}

/// How many pairs each tap joins, as a Python tuple.
std::string pairs_by_tap(executor& ex, const strida::tap_lists<executor::space>& lists,
                         int64_t pairs) {
  const auto taps = strida::copy_to_host(ex, lists.taps);
  int64_t counts[27] = {};
  for (int64_t pair = 0; pair < pairs; ++pair) ++counts[taps(pair)];
  std::string text;
  for (const int64_t count : counts) text += std::to_string(count) + ",";
  return "(" + text + ")";
}

const bool registered = [] {
  for (const bool solid : {false, true}) {
    for (const bool strided : {false, true}) {
      const std::string name =
          std::string(solid ? "solid/" : "scan/") + (strided ? "strided" : "submanifold");
      const strida::window_options window = strided ? halving : keeping;
      add("window_map/" + name + "/int32/forward", [=](trial& state, executor& ex) {
        const auto sites = sites_of(ex, solid);
        auto map = strida::reserve_window_map(ex, sites, window, sites.size() * (strided ? 2 : 1));
        measure(state, ex, [&] { strida::update_window_map(ex, map, sites); });
        state.set_items_per_round(sites.size());
      });
      for (const int64_t channels : {16, 64, 128}) {
        if (channels != 64 && (solid || strided)) continue;
        add_types("sparse_conv/" + name + "/C" + std::to_string(channels), {.in_half = true},
                  [=]<class T>(T, trial& state, executor& ex, bool backward) {
                    const auto sites = sites_of(ex, solid);
                    const auto map = strida::make_window_map(ex, sites, window);
                    const int64_t width = fit(channels);
                    const auto x = random<T, 2>(ex, {sites.size(), width});
                    const auto w = random<T, 5>(ex, {width, 3, 3, 3, width});
                    auto dx = random<T>(ex, x.shape());
                    auto dw = random<T>(ex, w.shape());
                    auto y = random<T, 2>(ex, {map.output().size(), width});
                    measure(state, ex, bytes_of(x, w, y),
                            strida::sparse_conv(with_grad(x, dx), with_grad(w, dw), map), y,
                            backward);
                    const auto begin = strida::copy_to_host(ex, map.links().inputs_of.begin);
                    const int64_t pairs = begin(y.extent(0));
                    describe(state, sites.size(), y.extent(0), width,
                             pairs_by_tap(ex, map.links().inputs_of, pairs));
                    const int64_t products = pairs * width * width;
                    state.set_items_per_round(products *
                                              (backward ? 4 : 2));  // floating-point operations
                  });
      }
    }
  }
  return true;
}();

}  // namespace
}  // namespace bench::sparse_conv_cases
