// The kernels that filter bytes in fixed point: within 1 of the exact result, and unbiased.

#include <cstdint>
#include <vector>

#include "reference/expressions.hpp"
#include "reference/interpolate.hpp"
#include "reference/sampling.hpp"
#include "support/checks.hpp"

namespace test::byte_cases {
namespace {

using shape = std::vector<index>;
using pixels = placed<std::uint8_t, 4>;

/// Gathers the errors of many results.
class errors {
 public:
  void check(const array& got, const array& exact, double allowed) {
    const array expected = clamp(exact, 0, 255);
    check_close(got, expected, {allowed});
    for (std::size_t i = 0; i < got.values.size(); ++i) sum_ += got.values[i] - expected.values[i];
    count_ += static_cast<double>(got.values.size());
  }

  /// Rounding every tie upwards would give an eighth in a halving.
  void check_unbiased() const { CHECK(std::abs(sum_ / count_) < 0.02); }

 private:
  double sum_ = 0;
  double count_ = 0;
};

/// Noise, only the extremes, or one level.
array image_of(random& rng, const shape& extents, index kind) {
  if (kind % 3 == 2) return array(extents, static_cast<double>(rng.among({1, 77, 255})));
  return rng.multiples(extents, 0, 255, kind % 3 == 0 ? 1 : 255);
}

TEST_CASE("bytes: resizing") {
  const std::vector<std::pair<strida::dims<2>, strida::dims<2>>> sizes{
      {{34, 142}, {17, 71}}, {{37, 67}, {21, 45}},  {{9, 33}, {31, 101}},
      {{90, 301}, {9, 13}},  {{20, 150}, {35, 37}}, {{16, 40}, {16, 41}}};
  using reference::resizing;
  const std::vector<resizing> filters{
      {resizing::bilinear, false, false}, {resizing::bilinear, true, false},
      {resizing::bilinear, false, true},  {resizing::bicubic, false, false},
      {resizing::bicubic, false, true},   {resizing::area, false, false},
      {resizing::lanczos, false, true}};
  random rng(1);
  for (const auto& size : sizes) {
    const strida::dims<2> from = size.first, to = size.second;
    for (const resizing& how : filters) {
      errors all;
      for (index channels = 1; channels <= 5; ++channels) {
        INFO("mode ", how.mode, ", ", channels, " channels, to ", to_string(to));
        const index kind = channels + how.mode;
        const array input = image_of(rng, {2, channels, from[0], from[1]}, kind);
        const shape out{2, channels, to[0], to[1]};
        const array exact = reference::interpolate(input, array(out), how).out;
        for_each_executor([&](executor& ex) {
          for (const arrangement& arrange :
               {arrangement(layout::row_major), {layout::channels_last}}) {
            const pixels x(ex, input, arrange(input.shape)), y(ex, array(out), arrange(out));
            strida::assign(ex, y.view,
                           strida::interpolate(x.view, {.size = to,
                                                        .mode = strida::resize_mode{how.mode},
                                                        .align_corners = how.align,
                                                        .antialias = how.antialias}));
            if (kind % 3 == 1) {
              check_close(y.read(), clamp(exact, 0, 255), {1});
            } else {
              all.check(y.read(), exact, kind % 3 == 2 ? 1e-9 : 1);
            }
          }
        });
      }
      all.check_unbiased();
    }
  }
}

TEST_CASE("bytes: sampling") {
  random rng(2);
  errors all;
  for (const shape& size : {shape{2, 2, 3, 300}, {13, 37, 19, 30}, {40, 3, 2, 531}}) {
    for (index number = 0; number < 24; ++number) {
      const index channels = 1 + number % 4;
      const strida::grid_sample_options options{
          {}, static_cast<strida::padding>(number / 4 % 3), number >= 12};
      INFO(channels, " channels, options ", number / 4, ", ", size[1], " wide");
      const array input = image_of(rng, {2, channels, size[0], size[1]}, rng.between(0, 1));
      array points =
          rng.multiples({2, size[2], size[3], 2}, -1.5, 1.5, rng.among({0x1p-2, 0x1p-12}));
      points.values[5] = NAN;
      if (options.padding != strida::padding::reflection) points.values[40] = -INFINITY;
      const shape out{2, channels, size[2], size[3]};
      const reference::sampling how{0, static_cast<int>(options.padding), options.align_corners};
      const array exact = reference::grid_sample(input, points, array(out), how).out;
      for_each_executor([&](executor& ex) {
        for (const arrangement& arrange :
             {arrangement(layout::row_major), {layout::channels_last}}) {
          const pixels x(ex, input, arrange(input.shape)), y(ex, array(out), arrange(out));
          const placed<float, 4> grid(ex, points, arrange(points.shape));
          strida::assign(ex, y.view, strida::grid_sample(x.view, grid.view, options));
          all.check(y.read(), exact, 0.53);
        }
      });
    }
  }
  all.check_unbiased();
}

}  // namespace
}  // namespace test::byte_cases
