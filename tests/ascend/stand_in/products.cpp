// The aclnn operators of the matrix unit, and the pools. The forward products are quick enough for
// a whole network.

#include <cmath>

#include "reference/products.hpp"
#include "tensors.hpp"

using namespace stand_in;

namespace {

using reference::array, reference::conv_window, reference::for_each_index, reference::index;

/// Earlier chips have it only at a lower precision.
void require_floats(std::initializer_list<const tensor*> arrays, int format, std::int8_t math = 0) {
  for (const tensor* each : arrays) require_kernel(only_910b, each, {float32}, format);
  require(math == 0, "the products would be rounded");
}

/// out += a b, for row-major matrices.
void add_product(const double* a, const double* b, double* out, index rows, index depth,
                 index columns) {
  constexpr index block = 256;
  for (index first = 0; first < columns; first += block) {
    const index count = std::min(block, columns - first);
    for (index i = 0; i < rows; ++i) {
      double* const sums = out + i * columns + first;
      for (index k = 0; k < depth; ++k) {
        const double factor = a[i * depth + k];
        const double* const terms = b + k * columns + first;
#pragma omp simd
        for (index j = 0; j < count; ++j) sums[j] += factor * terms[j];
      }
    }
  }
}

std::array<index, 2> pair_of(const list* values) {
  require(known(values).values.size() == 2, "it takes two numbers");
  return {values->values[0], values->values[1]};
}

/// `narrow` is the array that has an element for each window, and `wide` the other.
conv_window checked_window(const tensor& wide, const tensor& weight, const tensor& narrow,
                           const list* stride, const list* padding, const list* dilation,
                           bool transposed, const list* extra, index groups) {
  const conv_window how{pair_of(stride), pair_of(padding), pair_of(dilation)};
  require(groups >= 1 && groups <= 65535 && wide.shape[1] == groups * weight.shape[1] &&
              narrow.shape[0] == wide.shape[0] && narrow.shape[1] == weight.shape[0] &&
              weight.shape[0] % groups == 0,
          "bad channels");
  for (int axis = 0; axis < 2; ++axis) {
    const index taps = weight.shape[2 + axis];
    require(std::max({taps, how.padding[axis], how.dilation[axis]}) <= 255, "too large a window");
    const index rest = wide.shape[2 + axis] + 2 * how.padding[axis] -
                       how.dilation[axis] * (taps - 1) - 1 -
                       (narrow.shape[2 + axis] - 1) * how.stride[axis];
    require(rest >= 0 && rest < how.stride[axis] && pair_of(extra)[axis] == (transposed ? rest : 0),
            "bad output shape or padding");
  }
  return how;
}

/// A product for each tap.
array convolved(const array& x, const array& weight, const extents& shape, const conv_window& how) {
  const index channels = weight.shape[1], groups = x.shape[1] / channels,
              filters = shape[1] / groups;
  array out(shape), pixels({channels, shape[2], shape[3]}), taps({filters, channels});
  for_each_index({shape[0], groups, weight.shape[2], weight.shape[3]}, [&](index n, index g,
                                                                           index a, index b) {
    for_each_index({channels, shape[2], shape[3], 1}, [&](index c, index i, index j, index) {
      const index row = i * how.stride[0] - how.padding[0] + a * how.dilation[0];
      const index col = j * how.stride[1] - how.padding[1] + b * how.dilation[1];
      const bool inside = row >= 0 && row < x.shape[2] && col >= 0 && col < x.shape[3];
      pixels(c, i, j) = inside ? x(n, g * channels + c, row, col) : 0;
    });
    for_each_index({filters, channels, 1, 1}, [&](index o, index c, index, index) {
      taps(o, c) = weight(g * filters + o, c, a, b);
    });
    add_product(taps.values.data(), pixels.values.data(), &out(n, g * filters, 0, 0), filters,
                channels, shape[2] * shape[3]);
  });
  return out;
}

struct pool_window {
  std::array<index, 2> size, stride, padding;

  pool_window(const tensor& x, const tensor& out, const list* sizes, const list* strides,
              const list* paddings, bool ceil_mode)
      : size(pair_of(sizes)), stride(pair_of(strides)), padding(pair_of(paddings)) {
    extents shape = x.shape;
    for (int axis = 0; axis < 2; ++axis) {
      const index extent = x.shape.at(2 + axis), step = stride[axis];
      index& count = shape[2 + axis];
      count = (extent + 2 * padding[axis] - size[axis] + (ceil_mode ? step - 1 : 0) + step) / step;
      if ((count - 1) * step >= extent + padding[axis]) --count;
    }
    require(out.shape == shape, "bad output shape");
  }

  /// Calls use(window's element, pixel, number of pixels in it with the padding, and without).
  template <class Use>
  void for_each_pixel(array& windows, array& image, const Use& use) const {
    for_each_index(windows.shape, [&](index n, index c, index i, index j) {
      const index top = i * stride[0] - padding[0], left = j * stride[1] - padding[1];
      const index bottom = std::min(top + size[0], image.shape[2] + padding[0]);
      const index right = std::min(left + size[1], image.shape[3] + padding[1]);
      const index row = std::max<index>(top, 0), col = std::max<index>(left, 0);
      const index rows = std::min(bottom, image.shape[2]) - row,
                  cols = std::min(right, image.shape[3]) - col;
      for (index k = 0; k < rows * cols; ++k)
        use(windows(n, c, i, j), image(n, c, row + k / cols, col + k % cols),
            (bottom - top) * (right - left), rows * cols);
    });
  }
};

work averaging(const pool_window& how, bool counts_padding, index divisor, const tensor& from,
               const tensor* to, bool backward) {
  return [=, result = writable(to)] {
    array given = from.array(), sums(result.shape);
    how.for_each_pixel(backward ? given : sums, backward ? sums : given,
                       [&](double& mean, double& pixel, index padded, index inside) {
                         const auto count = static_cast<double>(divisor != 0     ? divisor
                                                                : counts_padding ? padded
                                                                                 : inside);
                         (backward ? pixel : mean) += (backward ? mean : pixel) / count;
                       });
    result.write(sums);
  };
}

}  // namespace

int aclnnBatchMatMulGetWorkspaceSize(tensor* a, tensor* b, tensor* out, std::int8_t math,
                                     std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_floats({a, b, out}, nd, math);
    require(a->shape.size() == 3 && b->shape.size() == 3 && a->shape[2] == b->shape[1] &&
                (a->shape[0] == b->shape[0] || a->shape[0] == 1 || b->shape[0] == 1) &&
                out->shape == extents{std::max(a->shape[0], b->shape[0]), a->shape[1], b->shape[2]},
            "the shapes do not match");
    return [x = *a, y = *b, result = writable(out)] {
      array left = x.array(), right = y.array(), sums(result.shape);
      for (std::int64_t n = 0; n < sums.shape[0]; ++n)
        add_product(&left(n % x.shape[0], 0, 0), &right(n % y.shape[0], 0, 0), &sums(n, 0, 0),
                    x.shape[1], x.shape[2], y.shape[2]);
      result.write(sums);
    };
  });
}

int aclnnConvolutionGetWorkspaceSize(tensor* x, tensor* weight, tensor* bias, list* stride,
                                     list* padding, list* dilation, bool transposed, list* extra,
                                     std::int64_t groups, tensor* out, std::int8_t math,
                                     std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_floats({x, weight, out}, nchw, math);
    require(bias == nullptr, "the stand-in adds no bias");
    const conv_window how = checked_window(transposed ? *out : *x, *weight, transposed ? *x : *out,
                                           stride, padding, dilation, transposed, extra, groups);
    return [=, from = *x, filters = *weight, to = writable(out)] {
      to.write(transposed
                   ? reference::conv2d(array(to.shape), filters.array(), from.array(), how).d_a
                   : convolved(from.array(), filters.array(), to.shape, how));
    };
  });
}

int aclnnConvolutionBackwardGetWorkspaceSize(tensor* d_out, tensor* x, tensor* weight, list* bias,
                                             list* stride, list* padding, list* dilation,
                                             bool transposed, list* extra, int groups, list* mask,
                                             std::int8_t math, tensor* d_x, tensor* d_weight,
                                             tensor* d_bias, std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_floats({d_out, x, weight, d_x, d_weight}, nchw, math);
    const extents channels{d_out->shape[1]};
    require(known(bias).values == channels && known(d_bias).shape == channels &&
                d_x->shape == x->shape && d_weight->shape == weight->shape &&
                known(mask).values.size() == 3,
            "bad gradients");
    const tensor &wide = transposed ? *d_out : *x, &narrow = transposed ? *x : *d_out;
    const conv_window how =
        checked_window(wide, *weight, narrow, stride, padding, dilation, transposed, extra, groups);
    return [=, filters = *weight, wanted = mask->values, first = writable(d_x),
            second = writable(d_weight)] {
      const auto sums = reference::conv2d(wide.array(), filters.array(), narrow.array(), how);
      if (wanted[0] != 0) first.write(transposed ? sums.out : sums.d_a);
      if (wanted[1] != 0) second.write(sums.d_b);
    };
  });
}

int aclnnMaxPoolGetWorkspaceSize(tensor* x, list* size, list* stride, std::int64_t automatic,
                                 list* padding, list* dilation, std::int64_t ceil_mode, tensor* out,
                                 std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_floats({x, out}, nd);
    require(automatic == 0 && known(dilation).values == extents{1, 1}, "it has no such window");
    return [how = pool_window(*x, *out, size, stride, padding, ceil_mode != 0), from = *x,
            to = writable(out)] {
      array image = from.array(), maxima(to.shape, -INFINITY);
      how.for_each_pixel(maxima, image, [](double& most, double pixel, std::int64_t, std::int64_t) {
        if (pixel > most || pixel != pixel) most = pixel;
      });
      to.write(maxima);
    };
  });
}

int aclnnAvgPool2dGetWorkspaceSize(tensor* x, list* size, list* stride, list* padding,
                                   bool ceil_mode, bool counts_padding, std::int64_t divisor,
                                   std::int8_t math, tensor* out, std::uint64_t* bytes,
                                   plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_floats({x, out}, nchw, math);
    return averaging(pool_window(*x, *out, size, stride, padding, ceil_mode), counts_padding,
                     divisor, *x, out, false);
  });
}

int aclnnAvgPool2dBackwardGetWorkspaceSize(tensor* d_out, tensor* x, list* size, list* stride,
                                           list* padding, bool ceil_mode, bool counts_padding,
                                           std::int64_t divisor, std::int8_t math, tensor* d_x,
                                           std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require_floats({d_out, x, d_x}, nchw, math);
    require(d_x->shape == x->shape, "bad gradient");
    return averaging(pool_window(*x, *d_out, size, stride, padding, ceil_mode), counts_padding,
                     divisor, *d_out, d_x, true);
  });
}
