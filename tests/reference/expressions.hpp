#pragma once

// The expression language, eagerly, under the library's own names, so that one generic function can
// build both an expression and its reference.

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "sampling.hpp"

namespace reference {

using position = std::vector<index>;

/// The array whose element at each position is value(position).
inline array tabulate(const position& shape, const std::function<double(const position&)>& value) {
  array result(shape);
  position at(shape.size());
  for (double& element : result.values) {
    element = value(at);
    for (auto axis = std::ssize(at) - 1; axis >= 0 && ++at[axis] == shape[axis]; --axis)
      at[axis] = 0;
  }
  return result;
}

/// The offset of the element that broadcasting puts at `at`.
inline index offset_of(const array& x, const position& at) {
  index offset = 0;
  for (std::size_t axis = 0; axis < x.shape.size(); ++axis)
    offset = offset * x.shape[axis] + at[axis + at.size() - x.shape.size()] % x.shape[axis];
  return offset;
}

inline double element(const array& x, const position& at) { return x.values[offset_of(x, at)]; }
inline double element(double x, const position&) { return x; }

inline void stretch(position& shape, const array& x) {
  if (shape.size() < x.shape.size()) shape.insert(shape.begin(), x.shape.size() - shape.size(), 1);
  for (std::size_t back = 1; back <= x.shape.size(); ++back) {
    if (x.shape[x.shape.size() - back] != 1)
      shape[shape.size() - back] = x.shape[x.shape.size() - back];
  }
}
inline void stretch(position&, double) {}

template <class... Operands>
concept operands = (std::is_same_v<Operands, array> || ...) &&
                   ((std::is_same_v<Operands, array> || std::is_arithmetic_v<Operands>)&&...);

template <class Function, class... Operands>
  requires operands<Operands...>
array map(const Function& function, const Operands&... x) {
  position shape;
  (stretch(shape, x), ...);
  return tabulate(shape, [&](const position& at) { return function(element(x, at)...); });
}

// clang-format off
template <class A, class B> requires operands<A, B> array operator+(const A& a, const B& b) { return map(std::plus(), a, b); }
template <class A, class B> requires operands<A, B> array operator-(const A& a, const B& b) { return map(std::minus(), a, b); }
template <class A, class B> requires operands<A, B> array operator*(const A& a, const B& b) { return map(std::multiplies(), a, b); }
template <class A, class B> requires operands<A, B> array operator/(const A& a, const B& b) { return map(std::divides(), a, b); }
template <class A, class B> requires operands<A, B> array operator<(const A& a, const B& b) { return map(std::less(), a, b); }
template <class A, class B> requires operands<A, B> array operator>(const A& a, const B& b) { return map(std::greater(), a, b); }
inline array operator&&(const array& a, const array& b) { return map(std::logical_and(), a, b); }
inline array operator!(const array& x) { return map(std::logical_not(), x); }
inline array operator-(const array& x) { return map(std::negate(), x); }
inline array abs(const array& x) { return map([](double v) { return std::abs(v); }, x); }
inline array relu(const array& x) { return map([](double v) { return std::max(v, 0.0); }, x); }
inline array sqrt(const array& x) { return map([](double v) { return std::sqrt(v); }, x); }
inline array exp(const array& x) { return map([](double v) { return std::exp(v); }, x); }
inline array log(const array& x) { return map([](double v) { return std::log(v); }, x); }
inline array sigmoid(const array& x) { return 1 / (1 + exp(-x)); }
inline array tanh(const array& x) { return map([](double v) { return std::tanh(v); }, x); }
inline array sin(const array& x) { return map([](double v) { return std::sin(v); }, x); }
inline array cos(const array& x) { return map([](double v) { return std::cos(v); }, x); }
inline array tan(const array& x) { return map([](double v) { return std::tan(v); }, x); }
inline array asin(const array& x) { return map([](double v) { return std::asin(v); }, x); }
inline array acos(const array& x) { return map([](double v) { return std::acos(v); }, x); }
inline array atan(const array& x) { return map([](double v) { return std::atan(v); }, x); }
inline array atan2(const array& y, const array& x) { return map([](double a, double b) { return std::atan2(a, b); }, y, x); }
template <class A, class B> requires operands<A, B> array pow(const A& x, const B& y) { return map([](double a, double b) { return std::pow(a, b); }, x, y); }
template <class A, class B> array where(const array& c, const A& a, const B& b) { return map([](double k, double x, double y) { return k != 0 ? x : y; }, c, a, b); }
template <class A, class B> array clamp(const array& x, const A& low, const B& high) { return map([](double v, double l, double h) { return std::min(std::max(v, l), h); }, x, low, high); }
// clang-format on

inline array reshape(const array& x, const position& shape) { return {shape, x.values}; }

inline array broadcast(const array& x, const position& shape) { return x + array(shape); }

inline array unsqueeze(array x, int axis) {
  x.shape.insert(x.shape.begin() + axis, 1);
  return x;
}

/// `count` indices along `axis`, `step` apart.
inline array take(const array& x, int axis, index first, index count, index step) {
  position shape = x.shape;
  shape[axis] = count;
  return tabulate(shape, [&](position at) {
    at[axis] = first + at[axis] * step;
    return element(x, at);
  });
}

inline array slice(const array& x, int axis, index begin, index end, index step = 1) {
  return take(x, axis, begin, (end - begin + step - 1) / step, step);
}

inline array flip(const array& x, int axis) {
  return take(x, axis, x.shape[axis] - 1, x.shape[axis], -1);
}

inline array select(const array& x, int axis, index at) {
  array result = take(x, axis, at, 1, 1);
  result.shape.erase(result.shape.begin() + axis);
  return result;
}

inline array permute(const array& x, const position& order) {
  position shape;
  for (const index axis : order) shape.push_back(x.shape[axis]);
  return tabulate(shape, [&](const position& at) {
    position from(at.size());
    for (std::size_t axis = 0; axis < at.size(); ++axis) from[order[axis]] = at[axis];
    return element(x, from);
  });
}

inline array concat(int, const array& last) { return last; }

template <class... Rest>
array concat(int axis, const array& first, const Rest&... rest) {
  const array second = concat(axis, rest...);
  position shape = first.shape;
  shape[axis] += second.shape[axis];
  return tabulate(shape, [&](position at) {
    if (at[axis] < first.shape[axis]) return element(first, at);
    at[axis] -= first.shape[axis];
    return element(second, at);
  });
}

template <class... Pieces>
  requires operands<Pieces...>
array stack(int axis, const Pieces&... pieces) {
  position shape;
  (stretch(shape, pieces), ...);
  return concat(axis, unsqueeze(broadcast(pieces, shape), axis)...);
}

using terms = std::vector<double>;

/// Applies `combine` to each result's terms, in row-major order. No axes means all.
inline array reduce(const array& x, const position& axes, bool keeps,
                    double (*combine)(const terms&)) {
  position kept;
  position shape;
  for (index axis = 0; axis < std::ssize(x.shape); ++axis) {
    const bool reduces = axes.empty() || std::count(axes.begin(), axes.end(), axis) > 0;
    kept.push_back(reduces ? 1 : x.shape[axis]);
    if (keeps || !reduces) shape.push_back(kept.back());
  }
  array result(kept);
  std::vector<terms> groups(result.values.size());
  tabulate(x.shape, [&](const position& at) {
    return groups[offset_of(result, at)].emplace_back(element(x, at));
  });
  std::transform(groups.begin(), groups.end(), result.values.begin(), combine);
  return reshape(result, shape);
}

inline double total(const terms& t) { return std::accumulate(t.begin(), t.end(), 0.0); }
inline double average(const terms& t) { return total(t) / static_cast<double>(t.size()); }
inline double least(const terms& t) { return *std::min_element(t.begin(), t.end()); }

/// NaN is the greatest.
inline double first_greatest(const terms& t) {
  const auto below = [](double a, double b) { return a < b || (!std::isnan(a) && std::isnan(b)); };
  return static_cast<double>(std::max_element(t.begin(), t.end(), below) - t.begin());
}
inline double greatest(const terms& t) { return t[static_cast<index>(first_greatest(t))]; }

// clang-format off
template <class... Keep> array sum(const array& x, const position& axes = {}, Keep...) { return reduce(x, axes, sizeof...(Keep) > 0, total); }
template <class... Keep> array mean(const array& x, const position& axes = {}, Keep...) { return reduce(x, axes, sizeof...(Keep) > 0, average); }
template <class... Keep> array min(const array& x, const position& axes = {}, Keep...) { return reduce(x, axes, sizeof...(Keep) > 0, least); }
template <class... Keep> array max(const array& x, const position& axes = {}, Keep...) { return reduce(x, axes, sizeof...(Keep) > 0, greatest); }
// clang-format on

inline array grid_sample(const array& x, const array& grid) {
  return grid_sample(x, grid, array({x.shape[0], x.shape[1], grid.shape[1], grid.shape[2]}),
                     {0, 0, false})
      .out;
}

/// For planes or volumes.
inline array affine_grid(const array& theta, const position& size, bool aligned = false) {
  const auto axes = std::ssize(size);
  position shape{theta.shape[0]};
  shape.insert(shape.end(), size.begin(), size.end());
  shape.push_back(axes);
  return tabulate(shape, [&](const position& at) {
    double coordinate = theta(at[0], at.back(), axes);
    for (index k = 0; k < axes; ++k) {
      const auto i = static_cast<double>(at[axes - k]);
      const auto n = static_cast<double>(size[axes - 1 - k]);
      if (n > 1)
        coordinate +=
            theta(at[0], at.back(), k) * (aligned ? 2 * i / (n - 1) - 1 : (2 * i + 1) / n - 1);
    }
    return coordinate;
  });
}

}  // namespace reference
