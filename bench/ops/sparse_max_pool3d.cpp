#include <array>
#include <cstdlib>

#include "harness.hpp"
#include "support/pipelines.hpp"
#include "support/scan.hpp"

namespace bench::sparse_max_pool3d_cases {
namespace {

constexpr strida::pool_map_options window{.kernel_size = 3, .stride = 2, .padding = 1};

/// The scan that STRIDA_SCAN names, or a generated one.
std::vector<example::point> chosen_scan() {
  const char* const path = std::getenv("STRIDA_SCAN");
  const char* const width = std::getenv("STRIDA_FLOATS_PER_POINT");
  if (path == nullptr) return example::generate_scan();
  return example::read_scan(
      path, width != nullptr ? std::optional(std::stoll(width)) : std::nullopt, stderr);
}

/// That scan, repeated over a batch to about 250,000 sites.
struct tiled_scan {
  tensor<std::int32_t, 2> coordinates;
  strida::dims<4> shape;

  tiled_scan(executor& ex, bool shuffled) {
    static const auto points = chosen_scan();
    const auto uploaded =
        strida::copy_to(ex, example::view_of(points).slice(0, 0, fit(std::ssize(points))));
    const auto voxels = strida::voxelize(ex, uploaded, example::street);
    const auto one = strida::copy_to_host(ex, voxels.sites().coordinates());
    std::vector<std::array<std::int32_t, 4>> sites;
    int batch = 0;
    for (; one.size() > 0 && std::ssize(sites) + one.extent(0) / 2 < fit(250'000); ++batch) {
      for (std::int64_t row = 0; row < one.extent(0); ++row)
        sites.push_back({batch, static_cast<int>(one(row, 1)), static_cast<int>(one(row, 2)),
                         static_cast<int>(one(row, 3))});
    }
    if (shuffled) std::shuffle(sites.begin(), sites.end(), std::minstd_rand());
    coordinates = strida::copy_to(ex, strida::make_view(sites.at(0).data(), {sites.size(), 4}));
    shape = voxels.sites().shape();
    shape[0] = batch;
  }

  auto map(executor& ex) const {
    return strida::make_pool_map(ex, strida::make_sites(ex, coordinates, shape), window);
  }
};

template <class T>
void run(trial& state, executor& ex, int channels, bool backward) {
  const tiled_scan scan(ex, false);
  const auto map = scan.map(ex);
  ex.release_workspace();
  const auto x = random<T, 2>(ex, {scan.coordinates.extent(0), channels});
  auto dx = random<T>(ex, x.shape());
  auto y = random<T, 2>(ex, {map.output().size(), channels});
  const auto pooled = strida::sparse_max_pool3d(strida::with_grad(x, dx), map);
  measure(state, ex, backward ? bytes_of(x, y, dx) : bytes_of(x, y), pooled, y, backward);
}

/// A backbone's last level, with a tenth of its cells in use.
struct sparse_level {
  tensor<float, 5> dense;
  strida::sparse_sites<executor::space> sites;

  explicit sparse_level(executor& ex) {
    const auto s = fit<5>({batch_scale, 2, 180, 180, 128});
    const auto draws = random<float, 5>(ex, {s[0], s[1], s[2], s[3], 1});
    dense = random<float>(ex, s);
    strida::assign(ex, dense, where(draws < 0.1, dense, 0));
    sites = strida::find_sites(ex, dense);
  }
};

const bool registered = [] {
  add("sparse_find/C128/float/forward", [](trial& state, executor& ex) {
    const sparse_level level(ex);
    measure(state, ex, bytes_of(level.dense), [&] { strida::find_sites(ex, level.dense); });
  });
  add_passes("sparse_to_dense/C128/float", {}, [](trial& state, executor& ex, bool backward) {
    sparse_level level(ex);
    const auto x = strida::eval(ex, strida::to_sparse(level.dense, level.sites));
    auto dx = strida::empty<float>(ex, x.shape());
    measure(state, ex, backward ? bytes_of(x, dx) : bytes_of(x, level.dense),
            strida::to_dense(strida::with_grad(x, dx), level.sites), level.dense, backward);
  });
  for (const bool shuffled : {false, true}) {
    add(std::string("sparse_map/") + (shuffled ? "shuffled" : "sorted") + "/int32/forward",
        [=](trial& state, executor& ex) {
          const tiled_scan scan(ex, shuffled);
          measure(state, ex, [&] { scan.map(ex); });
          state.set_items_per_round(scan.coordinates.extent(0));
        });
  }
  for (const int channels : {64, 37}) {
    add_types("sparse_pool/C" + std::to_string(channels), {.in_half = channels == 64},
              [=]<class T>(T, trial& state, executor& ex, bool backward) {
                run<T>(state, ex, channels, backward);
              });
  }
  return true;
}();

}  // namespace
}  // namespace bench::sparse_max_pool3d_cases
