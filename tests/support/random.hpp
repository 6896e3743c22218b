#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <numbers>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "reference/array.hpp"

namespace test {

using reference::array;
using reference::index;

/// Seeded, and the same with every standard library.
class random {
 public:
  /// While `script` lasts, its bytes decide the whole numbers, so that a fuzzer can steer them.
  explicit random(unsigned seed, std::span<const std::uint8_t> script = {})
      : engine_(seed), script_(script) {}

  index between(index low, index high) {
    std::uint64_t bits = script_.empty() ? engine_() : 0;
    for (index range = high - low; range > 0 && !script_.empty(); range /= 256) {
      bits = 256 * bits + script_.front();
      script_ = script_.subspan(1);
    }
    return low + static_cast<index>(bits % (high - low + 1));
  }
  bool coin() { return between(0, 1) == 1; }
  double uniform(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11U) * 0x1p-53;
  }

  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<index>(choices.size()) - 1)];
  }

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (auto i = static_cast<index>(items.size()) - 1; i > 0; --i)
      std::swap(items[i], items[between(0, i)]);
  }

  array uniform(std::vector<index> shape, double low, double high) {
    array result(std::move(shape));
    for (double& value : result.values) value = uniform(low, high);
    return result;
  }

  /// Multiples of `unit`. With a power of two, coordinates are exact in float, so a kernel and its
  /// reference fall on the same side of every tie and kink.
  array multiples(std::vector<index> shape, double low, double high, double unit) {
    array result = uniform(std::move(shape), low, high);
    for (double& value : result.values) value = std::round(value / unit) * unit;
    return result;
  }

  array normal(std::vector<index> shape) {
    array result = uniform(std::move(shape), 0, 1);
    for (double& value : result.values)
      value = std::sqrt(-2 * std::log1p(-value)) * std::cos(uniform(0, 2 * std::numbers::pi));
    return result;
  }

 private:
  std::mt19937_64 engine_;
  std::span<const std::uint8_t> script_;
};

}  // namespace test
