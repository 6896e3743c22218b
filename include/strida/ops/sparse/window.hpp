#pragma once

// The geometry of a window on a grid: which outputs a site reaches, and through which taps.

#include <algorithm>
#include <numeric>
#include <strida/ops/sparse/sparse_sites.hpp>
#include <utility>

namespace strida {

/// Which outputs a window gives. Along each axis, tap k joins i and o * stride - padding + k *
/// dilation, where i is the input and o the output.
enum class window_kind {
  regular,      ///< every cell that has a site under some tap
  submanifold,  ///< the input's own sites, in their order, each under the middle tap
  transposed,   ///< as regular, with i the output and o the input
};

namespace detail {

struct window_rule {
  const char* name = nullptr;  // for messages
  dims<3> kernel;
  dims<3> stride;
  dims<3> padding;
  dims<3> dilation;
  dims<3> output_padding = {};
  window_kind kind = window_kind::regular;
  bool ceil_mode = false;
  bool same_padding = false;
  bool has_taps = false;       // whether its map keeps each pair's tap
  bool takes_repeats = false;  // whether those lie in its windows as their first rows do
};

/// The shape rule of a window: the number of outputs along `axis`, for an input of `extent` that
/// has `padding` at both ends together.
template <class Length>
Length window_extent(Length extent, Length padding, const window_rule& rule, int axis) {
  const Length reach = Length(rule.dilation[axis]) * (rule.kernel[axis] - 1);
  if (rule.kind == window_kind::transposed)
    return (extent - 1) * rule.stride[axis] + (reach - padding + rule.output_padding[axis] + 1);
  return (extent + (padding - reach - 1)) / rule.stride[axis] + 1;
}

/// The outputs first, first + step, ... that one coordinate reaches, and the first one's tap.
struct output_run {
  int64_t first;
  int64_t count;
  int64_t tap;
};

struct window_axis {
  int64_t kernel;
  int64_t stride;
  int64_t padding;
  int64_t dilation;
  int64_t outputs;
  int64_t step;
  int64_t tap_step;        // from one output of a run to the next; positive only if transposed
  int64_t inverse_stride;  // of the stride, over what it shares with the dilation, modulo `step`
  int stride_shift;        // if the stride is a power of two, else -1

  STRIDA_HOST_DEVICE STRIDA_INLINE output_run outputs_of(int64_t coordinate) const {
    return tap_step > 0 ? scattered_from(coordinate) : covering(coordinate);
  }

 private:
  STRIDA_HOST_DEVICE STRIDA_INLINE output_run covering(int64_t coordinate) const {
    const int64_t padded = coordinate + padding;
    const int64_t lowest_start = padded - (kernel - 1) * dilation;
    int64_t first = lowest_start > 0 ? over_stride(lowest_start - 1) + 1 : 0;
    const int64_t last = over_stride(padded) < outputs ? over_stride(padded) : outputs - 1;
    if (dilation > 1) {
      // Output o has a tap here if o * stride = padded, modulo the dilation.
      const int64_t common = dilation / step;
      if (padded % common != 0) return {0, 0, 0};
      first += (padded / common % step * inverse_stride + step - first % step) % step;
    }
    if (first > last) return {0, 0, 0};
    return {first, over(step, last - first) + 1, over(dilation, padded - first * stride)};
  }

  STRIDA_HOST_DEVICE output_run scattered_from(int64_t coordinate) const {
    const int64_t start = coordinate * stride - padding;
    if (start >= outputs) return {0, 0, 0};
    const int64_t first = start < 0 ? over(dilation, dilation - 1 - start) : 0;
    const int64_t inside = over(dilation, outputs - 1 - start) + 1;
    const int64_t end = inside < kernel ? inside : kernel;
    return {start + first * dilation, first < end ? end - first : 0, first};
  }

  /// The divisor is most often 1.
  STRIDA_HOST_DEVICE static int64_t over(int64_t divisor, int64_t value) {
    return divisor > 1 ? value / divisor : value;
  }

  STRIDA_HOST_DEVICE int64_t over_stride(int64_t value) const {
    return stride_shift >= 0 ? value >> stride_shift : value / stride;
  }
};

struct site_window {
  static constexpr int64_t max_volume = 1 << 15;
  static constexpr int64_t max_step = highest<int32_t>;  // of stride, padding and dilation
  window_axis axes[3];
  dims<4> shape;  // of the output
  int bits;       // in an output key

  [[gnu::noinline]] site_window(const dims<4>& input, const window_rule& rule)
      : axes{}, shape(input) {
    check(rule);
    for (int i = 0; i < 3; ++i) {
      axes[i] = rule.kind == window_kind::transposed ? transposed(input, rule, i)
                                                     : sliding(input, rule, i);
      shape[i + 1] = axes[i].outputs;
    }
    bits = key_bits(rule.name, "output", shape);
    if (rule.kind == window_kind::submanifold) key_bits(rule.name, "padded sites", padded_shape());
  }

  STRIDA_HOST_DEVICE int64_t taps() const {
    return axes[0].kernel * axes[1].kernel * axes[2].kernel;
  }

  /// The most outputs that one site can reach.
  int64_t most_outputs() const {
    int64_t most = 1;
    for (const window_axis& axis : axes)
      most *= std::min(axis.outputs, (axis.kernel - 1) / std::abs(axis.tap_step) + 1);
    return most;
  }

  /// A submanifold window's grid, with room after each axis for the taps that leave it.
  dims<4> padded_shape() const {
    return {shape[0], shape[1] + axes[0].padding, shape[2] + axes[1].padding,
            shape[3] + axes[2].padding};
  }

  STRIDA_HOST_DEVICE int64_t output_count(const dims<4>& site) const {
    if (site[0] < 0) return 0;
    return axes[0].outputs_of(site[1]).count * axes[1].outputs_of(site[2]).count *
           axes[2].outputs_of(site[3]).count;
  }

  /// Calls visit(key, tap) for each output that `site` reaches, in ascending order of the keys.
  STRIDA_CALLS_EITHER_SIDE
  template <class Visit>
  STRIDA_HOST_DEVICE STRIDA_INLINE void for_each_output(const dims<4>& site, Visit visit) const {
    if (site[0] < 0) return;
    const output_run d = axes[0].outputs_of(site[1]);
    const output_run h = axes[1].outputs_of(site[2]);
    const output_run w = axes[2].outputs_of(site[3]);
    for (int64_t i = 0; i < d.count; ++i) {
      for (int64_t j = 0; j < h.count; ++j) {
        const int64_t key = site_key(
            {site[0], d.first + i * axes[0].step, h.first + j * axes[1].step, w.first}, shape);
        const int64_t line =
            (d.tap + i * axes[0].tap_step) * axes[1].kernel + h.tap + j * axes[1].tap_step;
        for (int64_t k = 0; k < w.count; ++k) {
          visit(key + k * axes[2].step,
                static_cast<int32_t>(line * axes[2].kernel + w.tap + k * axes[2].tap_step));
        }
      }
    }
  }

 private:
  static void check(const window_rule& rule) {
    const auto check_range = [&](const char* argument, const dims<3>& values, int64_t least) {
      for (int i = 0; i < 3; ++i) {
        if (values[i] < least || values[i] > max_step)
          fail(rule.name, argument, join("values from ", least, " to ", max_step), values);
      }
    };
    check_choice(rule.name, "kind", rule.kind, {"regular", "submanifold", "transposed"});
    check_range("kernel_size", rule.kernel, 1);
    check_shape(rule.name, "kernel_size", rule.kernel, max_volume);
    check_range("stride", rule.stride, 1);
    check_range("padding", rule.padding, 0);
    check_range("dilation", rule.dilation, 1);
    check_range("output_padding", rule.output_padding, 0);
    if (rule.same_padding && rule.padding != dims<3>{})
      fail(rule.name, "padding", "0 with same_padding", rule.padding);
    if (rule.kind != window_kind::transposed && rule.output_padding != dims<3>{})
      fail(rule.name, "output_padding", "0 unless the window is transposed", rule.output_padding);
    if (rule.kind != window_kind::regular && (rule.ceil_mode || rule.same_padding))
      fail(rule.name, "kind", "a regular window with ceil_mode or same_padding", "another");
    if (rule.kind != window_kind::submanifold) return;
    if (product(rule.kernel) % 2 == 0)
      fail(rule.name, "kernel_size", "odd sizes in a submanifold window", rule.kernel);
    if (rule.stride != dims<3>{1, 1, 1})
      fail(rule.name, "stride", "1 in a submanifold window", rule.stride);
    if (rule.padding != dims<3>{})
      fail(rule.name, "padding", "0 in a submanifold window, which centres itself", rule.padding);
  }

  static window_axis sliding(const dims<4>& input, const window_rule& rule, int i) {
    const int64_t stride = rule.stride[i];
    const int64_t dilation = rule.dilation[i];
    const int64_t span = dilation * (rule.kernel[i] - 1) + 1;
    const int64_t both_ends = rule.same_padding || rule.kind == window_kind::submanifold
                                  ? same_padding(input[i + 1], span, stride)
                                  : 2 * rule.padding[i];
    // Rounding the number of outputs up is the same as more padding at the end.
    const int64_t added = both_ends + (rule.ceil_mode ? stride - 1 : 0);
    if (input[i + 1] > highest<int64_t> - added - dilation)
      fail(rule.name, "sites", "padded extents below 2^63", input);
    const int64_t padded = input[i + 1] + added;
    if (span > padded) {
      fail(rule.name, "kernel_size",
           join("a window within the padded extent ", padded, " of axis ", i + 1),
           join("one that spans ", span));
    }
    const int64_t common = std::gcd(dilation, stride);
    return {
        .kernel = rule.kernel[i],
        .stride = stride,
        .padding = both_ends / 2,
        .dilation = dilation,
        .outputs = window_extent(input[i + 1], added, rule, i),
        .step = dilation / common,
        .tap_step = -stride / common,
        .inverse_stride = modular_inverse(stride / common, dilation / common),
        .stride_shift = (stride & (stride - 1)) == 0 ? __builtin_ctzll(to_unsigned(stride)) : -1};
  }

  static window_axis transposed(const dims<4>& input, const window_rule& rule, int i) {
    if (input[i + 1] > highest<int64_t> / 2 / rule.stride[i])
      fail(rule.name, "sites", "extents that stay below 2^62 when multiplied by the stride", input);
    const int64_t outputs = window_extent(input[i + 1], 2 * rule.padding[i], rule, i);
    if (outputs < 1)
      fail(rule.name, "padding", join("one that leaves axis ", i + 1, " a cell"), rule.padding);
    return {rule.kernel[i],
            rule.stride[i],
            rule.padding[i],
            rule.dilation[i],
            outputs,
            rule.dilation[i],
            1,
            0,
            -1};
  }

  /// By Euclid's algorithm, for numbers with no common factor.
  static int64_t modular_inverse(int64_t value, int64_t modulus) {
    int64_t factor = 1;
    for (int64_t rest = modulus, next = 0; rest != 0;) {
      factor = std::exchange(next, factor - value / rest * next);
      value = std::exchange(rest, value % rest);
    }
    return (factor % modulus + modulus) % modulus;
  }

  static int64_t same_padding(int64_t extent, int64_t span, int64_t stride) {
    const int64_t from_last_start = extent % stride == 0 ? stride : extent % stride;
    return std::max<int64_t>(span - from_last_start, 0);
  }
};

}  // namespace detail
}  // namespace strida
