// The aclnn operators that work along an axis.

#include <cmath>
#include <numeric>

#include "walks.hpp"

using namespace stand_in;

namespace {

/// Calls use(line) for each line of `values`, and keeps what it leaves there.
template <class Use>
numbers by_line(numbers values, std::int64_t length, std::int64_t step, const Use& use) {
  numbers line(length);
  for (std::int64_t each = 0; each < std::ssize(values) / length; ++each) {
    const std::int64_t first = each / step * step * length + each % step;
    for (std::int64_t i = 0; i < length; ++i) line[i] = values[first + i * step];
    use(line);
    for (std::int64_t i = 0; i < length; ++i) values[first + i * step] = line[i];
  }
  return values;
}

number sum_of(const numbers& line) { return std::accumulate(line.begin(), line.end(), number{}); }

/// NaN is the largest.
bool precedes(number a, number b) { return a == a && !(a >= b); }

void require_alike(const tensor& x, const tensor* out, int type) {
  require(known(out).shape == x.shape && out->type == type, "out has another shape or type");
}

/// The places in `x` of each element of `other`, once its index along `axis` is that in `indices`.
extents indexed(const tensor& x, std::int64_t axis, const tensor& indices, const tensor& other) {
  const numbers given = indices.read();
  const bool is_list = indices.shape.size() == 1;
  extents places(other.size());
  for (std::int64_t i = 0; i < other.size(); ++i) {
    const std::int64_t own = i / step_of(other, axis) % other.shape[axis];
    const auto index = static_cast<std::int64_t>(given[is_list ? own : i]);
    require(index >= 0 && index < x.shape[axis], "an index is outside");
    places[i] = place_in(x, other, i) + (index - own % x.shape[axis]) * step_of(x, axis);
  }
  return places;
}

void check_indexing(const tensor& x, std::int64_t axis, const tensor& indices, const tensor& other,
                    bool is_list) {
  require(indices.type == int32 || indices.type == int64, "the indices are not integers");
  require(other.type == x.type && other.shape.size() == x.shape.size() &&
              indices.shape == (is_list ? extents{other.shape.at(axis)} : other.shape),
          "the arrays do not match");
  for (std::int64_t each = 0; each < std::ssize(x.shape); ++each)
    require(each == axis ||
                (is_list ? other.shape[each] == x.shape[each] : other.shape[each] <= x.shape[each]),
            "the shapes do not match");
}

work reading(const tensor& x, std::int64_t axis, const tensor& indices, const tensor* out,
             bool is_list) {
  check_indexing(x, axis, indices, known(out), is_list);
  return [=, y = writable(out)] {
    const numbers values = x.read();
    numbers found;
    for (const std::int64_t place : indexed(x, axis, indices, y)) found.push_back(values[place]);
    y.write(found);
  };
}

work adding(const tensor& x, std::int64_t axis, const tensor& indices, const tensor& terms,
            number alpha, const tensor* out, bool is_list) {
  check_indexing(x, axis, indices, terms, is_list);
  require_alike(x, out, x.type);
  return [=, y = writable(out)] {
    const numbers added = terms.read();
    numbers sums = x.read();
    auto term = added.begin();
    for (const std::int64_t place : indexed(x, axis, indices, terms))
      sums[place] += alpha * *term++;
    y.write(sums);
  };
}

}  // namespace

int aclnnAminGetWorkspaceSize(tensor* x, list* axes, bool keeps, tensor* out, std::uint64_t* bytes,
                              plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_kernel(not_310b, x, {float32, float64, int32, int64});
    return reduction(*x, known(axes), keeps, out,
                     [](number a, number b) { return a < b || a != a ? a : b; });
  });
}

int aclnnAmaxGetWorkspaceSize(tensor* x, list* axes, bool keeps, tensor* out, std::uint64_t* bytes,
                              plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_kernel(not_310b, x, {float32, float64, int32, int64});
    return reduction(*x, known(axes), keeps, out,
                     [](number a, number b) { return a > b || a != a ? a : b; });
  });
}

int aclnnSoftmaxGetWorkspaceSize(tensor* x, std::int64_t axis, tensor* out, std::uint64_t* bytes,
                                 plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_kernel(not_310b, x, {float32, float64});
    require_alike(*x, out, x->type);
    return [from = *x, length = x->shape.at(axis), step = step_of(*x, axis), to = writable(out)] {
      to.write(by_line(from.read(), length, step, [](numbers& line) {
        const number most = *std::max_element(line.begin(), line.end(), precedes);
        for (number& each : line) each = std::exp(static_cast<double>(each - most));
        const number total = sum_of(line);
        for (number& each : line) each /= total;
      }));
    };
  });
}

int aclnnLayerNormGetWorkspaceSize(tensor* x, list* shape, tensor* weight, tensor* bias, double eps,
                                   tensor* out, tensor* means, tensor* scales, std::uint64_t* bytes,
                                   plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_kernel(only_910, x, {float32});
    require_alike(*x, out, x->type);
    const std::size_t axes = known(shape).values.size();
    require(axes > 0 && axes <= x->shape.size() &&
                std::equal(shape->values.rbegin(), shape->values.rend(), x->shape.rbegin()),
            "the shape is not that of the last axes");
    const std::int64_t count = known(means).size();
    require(weight == nullptr && bias == nullptr && known(scales).size() == count &&
                x->size() / count == std::accumulate(shape->values.begin(), shape->values.end(),
                                                     std::int64_t{1}, std::multiplies()),
            "bad optional arrays");
    return [=, from = *x, to = writable(out)] {
      to.write(by_line(from.read(), from.size() / count, 1, [&](numbers& line) {
        const number mean = sum_of(line) / line.size();
        number squares = 0;
        for (number& each : line) {
          each -= mean;
          squares += each * each;
        }
        for (number& each : line) each /= std::sqrt(squares / line.size() + eps);
      }));
    };
  });
}

int aclnnSortGetWorkspaceSize(tensor* x, bool stable, std::int64_t axis, bool descending,
                              tensor* values, tensor* places, std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_kernel(not_310b, x, {float32, int32, int64});
    require(stable, "the order of equal values would be undefined");
    require_alike(*x, values, x->type);
    require_alike(*x, places, int64);
    return [=, from = *x, sorted = writable(values), order = writable(places)] {
      const auto before = [&](number a, number b) {
        return descending ? precedes(b, a) : precedes(a, b);
      };
      const std::int64_t length = from.shape.at(axis), step = step_of(from, axis);
      order.write(by_line(from.read(), length, step, [&](numbers& line) {
        extents list(length);
        std::iota(list.begin(), list.end(), 0);
        std::stable_sort(list.begin(), list.end(),
                         [&](auto a, auto b) { return before(line[a], line[b]); });
        line.assign(list.begin(), list.end());
      }));
      sorted.write(by_line(from.read(), length, step, [&](numbers& line) {
        std::stable_sort(line.begin(), line.end(), before);
      }));
    };
  });
}

int aclnnSearchSortedGetWorkspaceSize(tensor* sorted, tensor* x, bool narrow, bool right,
                                      tensor* order, tensor* out, std::uint64_t* bytes,
                                      plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_kernel(only_910, sorted, {float32, int32, int64});
    require(known(x).type == sorted->type && order == nullptr, "bad arrays");
    require(sorted->shape.size() == 1 || std::equal(sorted->shape.begin(), sorted->shape.end() - 1,
                                                    x->shape.begin(), x->shape.end() - 1),
            "the shapes do not match");
    require_alike(*x, out, narrow ? int32 : int64);
    return [=, lists = *sorted, from = *x, to = writable(out)] {
      const numbers all = lists.read();
      const std::int64_t length = lists.shape.back();
      auto first = all.begin();
      to.write(by_line(from.read(), from.shape.back(), 1, [&](numbers& line) {
        for (number& each : line)
          each = (right ? std::upper_bound(first, first + length, each, precedes)
                        : std::lower_bound(first, first + length, each, precedes)) -
                 first;
        if (lists.shape.size() > 1) first += length;
      }));
    };
  });
}

int aclnnGatherGetWorkspaceSize(tensor* x, std::int64_t axis, tensor* indices, tensor* out,
                                std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_kernel(only_910b, x, {float32, float64, int32, int64});
    return reading(*x, axis, known(indices), out, false);
  });
}

int aclnnIndexSelectGetWorkspaceSize(tensor* x, std::int64_t axis, tensor* indices, tensor* out,
                                     std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_kernel(not_310b, x, {float32, float64, int32, int64});
    return reading(*x, axis, known(indices), out, true);
  });
}

int aclnnScatterAddGetWorkspaceSize(tensor* x, std::int64_t axis, tensor* indices, tensor* terms,
                                    tensor* out, std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_kernel(only_910b, x, {float32, int32});
    return adding(*x, axis, known(indices), known(terms), 1, out, false);
  });
}

int aclnnIndexAddGetWorkspaceSize(tensor* x, std::int64_t axis, tensor* indices, tensor* terms,
                                  scalar* alpha, tensor* out, std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_kernel(only_910b, x, {float32, float64, int32, int64});
    return adding(*x, axis, known(indices), known(terms), known(alpha).value, out, true);
  });
}
