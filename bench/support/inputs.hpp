#pragma once

// The benchmarks' sizes and data. Large arrays are filled where they live. formulas.py makes the
// same kinds of data for the peers.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include STRIDA_BENCH_BACKEND

namespace bench {

using std::int64_t;
using strida::dims;

template <class T, int Rank>
using tensor = strida::tensor<T, Rank, executor::space>;

/// Multiplies the batch of the cases that would otherwise fit in a GPU's cache.
inline constexpr int64_t batch_scale = on_gpu ? 16 : 1;

/// Every size passes through here, so that the emulator can take tiny ones.
constexpr int64_t fit(int64_t extent) { return std::min(extent, largest_extent); }

template <int Rank>
dims<Rank> fit(dims<Rank> shape) {
  for (int axis = 0; axis < Rank; ++axis) shape[axis] = fit(shape[axis]);
  return shape;
}

/// Numbers for the host, from an engine that is seeded again for each case.
inline std::minstd_rand engine;
inline float uniform(float low, float high) {
  return std::uniform_real_distribution<float>(low, high)(engine);
}

/// Numbers for any thread, each a hash of its index.
struct noise {
  float low = 0;
  float high = 1;
  std::uint64_t seed = engine();

  STRIDA_HOST_DEVICE float operator()(int64_t i) const {
    std::uint64_t bits = (seed << 32U) + static_cast<std::uint64_t>(i);
    for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 29U)) * 0x9e3779b97f4a7c15U;
    return low + (high - low) * static_cast<float>(bits >> 40U) * 0x1p-24F;
  }
};

template <class T, class Value>
struct store_each {
  T* data;
  Value value;
  STRIDA_HOST_DEVICE void operator()(int64_t i) const { data[i] = static_cast<T>(value(i)); }
};

/// A tensor whose element number i is value(i).
template <class T, int Rank, class Value>
tensor<T, Rank> generate(executor& ex, const dims<Rank>& shape, const Value& value) {
  auto result = strida::empty<T>(ex, shape);
  for_each_index(ex, result.size(), store_each<T, Value>{result.data(), value});
  return result;
}

template <class T, int Rank>
tensor<T, Rank> random(executor& ex, const dims<Rank>& shape, float low = 0, float high = 1) {
  return generate<T>(ex, shape, noise{low, high});
}

/// Random (N, C, ...) data, with the channels first or last in memory.
template <class T, int Rank = 4>
struct images {
  tensor<T, Rank> memory;
  strida::view<T, Rank, executor::space> view;

  images(executor& ex, const dims<Rank>& shape, bool channels_last)
      : memory(random<T>(ex, shape)), view(memory.view()) {
    if (!channels_last) return;
    dims<Rank> strides = view.strides();
    strides[1] = 1;
    for (int axis = 2; axis < Rank; ++axis) strides[axis] *= shape[1];
    view = strida::make_view<executor::space>(memory.data(), shape, strides);
  }
};

inline const char* layout_name(bool nhwc) { return nhwc ? "/NHWC" : "/NCHW"; }

/// A grid of two or three coordinates: a turn of about three degrees with a ripple of a few pixels.
/// With a `zoom` of 2, three quarters of a plane's points are outside.
struct smooth_warp {
  int coordinates;
  int64_t depth, rows, cols;
  float zoom = 1;

  STRIDA_HOST_DEVICE static float centre(int64_t index, int64_t extent) {
    return static_cast<float>(2 * (index % extent) + 1) / static_cast<float>(extent) - 1;
  }

  STRIDA_HOST_DEVICE float operator()(int64_t i) const {
    const int64_t point = i / coordinates;
    const float x = centre(point, cols);
    const float y = centre(point / cols, rows);
    const float z = centre(point / cols / rows, depth);
    const float moved[] = {0.97F * x - 0.03F * y + 0.01F * sinf(9 * y),
                           0.97F * y + 0.09F * x + 0.01F * sinf(7 * x),
                           0.97F * z + 0.03F * x + 0.01F * sinf(5 * y)};
    return zoom * moved[i % coordinates];
  }
};

/// A small table, whose rows are made on the host by row(number).
template <class Row>
tensor<float, 2> table_of(executor& ex, int64_t count, const Row& row) {
  std::vector<float> values;
  for (int64_t number = 0; number < count; ++number) {
    for (const float value : row(number)) values.push_back(value);
  }
  return strida::copy_to(ex, strida::make_view(values.data(), {count, std::ssize(values) / count}));
}

/// `each` rois in each image of `side` x `side` pixels, 32 to 532 pixels a side.
inline tensor<float, 2> random_rois(executor& ex, int64_t images, int64_t each, float side,
                                    bool rotated = false) {
  return table_of(ex, images * each, [=](int64_t roi) -> std::vector<float> {
    const int64_t number = roi / each;
    const auto image = static_cast<float>(number);
    const float width = uniform(32, 532), height = uniform(32, 532);
    const float x = uniform(0, side - width), y = uniform(0, side - height);
    if (!rotated) return {image, x, y, x + width, y + height};
    return {image, x + width / 2, y + height / 2, width, height, uniform(-3.1F, 3.1F)};
  });
}

/// Boxes of 10 to 70 pixels a side, within `reach` pixels of the origin.
inline tensor<float, 2> scattered_boxes(executor& ex, int64_t count, float reach, bool rotated) {
  return table_of(ex, count, [=](int64_t) -> std::vector<float> {
    const float x = uniform(0, reach), y = uniform(0, reach);
    const float width = uniform(10, 70), height = uniform(10, 70);
    if (rotated) return {x, y, width, height, uniform(-3.1F, 3.1F)};
    return {x, y, x + width, y + height};
  });
}

}  // namespace bench
