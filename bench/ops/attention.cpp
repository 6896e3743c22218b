// Deformable DETR's attention, on the four levels of an image of 800 x 1066 pixels.

#include "harness.hpp"

namespace bench::attention_cases {
namespace {

constexpr int64_t levels = 4, heads = fit(8), channels = fit(32), points = 4;

/// An encoder has a query at each pixel, which samples up to 4 pixels from there on each level. A
/// decoder's query samples a random box, a fifth of the image a side.
struct sampling_locations {
  dims<2> shapes[levels];
  int64_t queries;
  bool encoder;
  noise offset{-1, 1};
  noise centre{0.1F, 0.9F};

  STRIDA_HOST_DEVICE float operator()(int64_t i) const {
    const int axis = i % 2 == 0 ? 1 : 0;
    const int64_t query = i / (2 * points * levels * heads);
    if (!encoder) return centre(2 * query + axis) + 0.1F * offset(i);
    int64_t pixel = query % queries;
    const dims<2>* own = shapes;
    for (; pixel >= (*own)[0] * (*own)[1]; ++own) pixel -= (*own)[0] * (*own)[1];
    const int64_t index = axis == 1 ? pixel % (*own)[1] : pixel / (*own)[1];
    return (static_cast<float>(index) + 0.5F) / static_cast<float>((*own)[axis]) +
           4 * offset(i) / static_cast<float>(shapes[i / (2 * points) % levels][axis]);
  }
};

struct attending {
  std::string name;
  int64_t batch;
  int64_t queries;  ///< 0 for an encoder
};

template <class T>
void run(trial& state, executor& ex, const attending& job, bool backward) {
  const std::vector<dims<2>> s{fit<2>({100, 134}), fit<2>({50, 67}), fit<2>({25, 34}),
                               fit<2>({13, 17})};
  int64_t pixels = 0;
  for (const dims<2>& level : s) pixels += level[0] * level[1];
  const int64_t batch = on_gpu ? fit(job.batch) : 1;
  const int64_t queries = job.queries > 0 ? fit(job.queries) : pixels;
  const auto value = random<T, 4>(ex, {batch, pixels, heads, channels});
  const auto locations =
      generate<float, 6>(ex, {batch, queries, heads, levels, points, 2},
                         sampling_locations{{s[0], s[1], s[2], s[3]}, queries, job.queries == 0});
  const auto weights = random<float, 5>(ex, {batch, queries, heads, levels, points}, 0, 0.125F);
  describe(state, value.shape(), locations.shape(), s[0], s[1], s[2], s[3]);
  auto d_value = strida::empty<T>(ex, value.shape());
  auto d_locations = strida::empty<float>(ex, locations.shape());
  auto d_weights = strida::empty<float>(ex, weights.shape());
  auto y = random<T, 3>(ex, {batch, queries, heads * channels});
  const auto attended = strida::multi_scale_deformable_attn(
      strida::with_grad(value, d_value), s, strida::with_grad(locations, d_locations),
      strida::with_grad(weights, d_weights));
  measure(state, ex, (backward ? 2 : 1) * bytes_of(value, locations, weights) + bytes_of(y),
          attended, y, backward);
}

const bool registered = [] {
  for (const attending& job :
       {attending{"encoder", 2, 0}, {"decoder_300", 8, 300}, {"decoder_900", 8, 900}}) {
    add_types("attention/" + job.name, {.scatters = true, .in_half = job.queries == 0},
              [=]<class T>(T, trial& state, executor& ex, bool backward) {
                run<T>(state, ex, job, backward);
              });
  }
  return true;
}();

}  // namespace
}  // namespace bench::attention_cases
