#pragma once

// The ways in which the operators go over their arrays.

#include <algorithm>

#include "tensors.hpp"

namespace stand_in {

/// out = function(a, b), where `a` and `b` are broadcast to `out`.
template <class Function>
work pointwise(const tensor* a, const tensor* b, const tensor* out, bool casts, Function function) {
  require(known(a).type == known(b).type && (casts || a->type == known(out).type),
          "the types differ");
  require(a->stretches_to(known(out)) && b->stretches_to(*out), "the shapes do not broadcast");
  for (std::size_t back = 1; back <= out->shape.size(); ++back)
    require(
        std::max(a->extent_from_end(back), b->extent_from_end(back)) == out->extent_from_end(back),
        "out is larger than the result");
  return [=, x = a->stretched_to(*out), y = b->stretched_to(*out), result = writable(out)] {
    numbers values = x.read();
    const numbers others = y.read();
    std::transform(values.begin(), values.end(), others.begin(), values.begin(), function);
    result.write(values);
  };
}

/// Among the elements in row-major order.
inline std::int64_t step_of(const tensor& x, std::size_t axis) {
  std::int64_t step = 1;
  while (++axis < x.shape.size()) step *= x.shape[axis];
  return step;
}

/// The row-major place in `within` of the element number `i` of `x`. An axis of 1 is stretched.
inline std::int64_t place_in(const tensor& within, const tensor& x, std::int64_t i) {
  std::int64_t place = 0;
  for (std::size_t axis = 0; axis < x.shape.size(); ++axis)
    place = place * within.shape[axis] + i / step_of(x, axis) % x.shape[axis] % within.shape[axis];
  return place;
}

/// Folds `x` into `out` along `axes`, which it keeps.
template <class Step>
work reduction(const tensor& x, const list& axes, bool keeps, const tensor* out, Step step) {
  extents kept = x.shape;
  for (const std::int64_t axis : axes.values) kept.at(axis) = 1;
  require(keeps && !axes.values.empty() && known(out).type == x.type && out->shape == kept &&
              x.format == nd,
          "bad arguments");
  return [=, y = writable(out)] {
    const numbers values = x.read();
    numbers results;
    for (std::int64_t i = 0; i < x.size(); ++i) {
      const std::int64_t place = place_in(y, x, i);
      if (place == std::ssize(results)) {
        results.push_back(values[i]);
      } else {
        results[place] = step(results[place], values[i]);
      }
    }
    y.write(results);
  };
}

}  // namespace stand_in
