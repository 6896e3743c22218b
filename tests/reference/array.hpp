#pragma once

// The references are written apart from the library: plainly, in double, on this array type.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

namespace reference {

using index = std::int64_t;

/// A row-major array of doubles.
struct array {
  std::vector<index> shape;
  std::vector<double> values;

  array() = default;
  explicit array(std::vector<index> extents, double fill = 0)
      : shape(std::move(extents)),
        values(std::accumulate(shape.begin(), shape.end(), index{1}, std::multiplies<>()), fill) {}
  array(std::vector<index> extents, std::vector<double> elements)
      : shape(std::move(extents)), values(std::move(elements)) {}

  template <class... Indices>
  double& operator()(Indices... indices) {
    return values[offset(indices...)];
  }
  template <class... Indices>
  const double& operator()(Indices... indices) const {
    return values[offset(indices...)];
  }

 private:
  template <class... Indices>
  index offset(Indices... indices) const {
    index result = 0;
    const index* extent = shape.data();  // one call, where nothing is inlined
    ((result = result * *extent++ + static_cast<index>(indices)), ...);
    return result;
  }
};

struct unary_result {
  array out, d_input;
};

inline double dot(const array& a, const array& b) {
  return std::inner_product(a.values.begin(), a.values.end(), b.values.begin(), 0.0);
}

/// Calls visit(i, j, k, l) over the first four axes.
template <class Visit>
void for_each_index(const std::vector<index>& shape, const Visit& visit) {
  for (index i = 0; i < shape[0]; ++i) {
    for (index j = 0; j < shape[1]; ++j) {
      for (index k = 0; k < shape[2]; ++k) {
        for (index l = 0; l < shape[3]; ++l) visit(i, j, k, l);
      }
    }
  }
}

}  // namespace reference
