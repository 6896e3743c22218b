#pragma once

// A backend provides link_sites(context, sites, window, storage). It fills a reserved
// `pool_storage`, and sizes any other itself.

#include <algorithm>
#include <concepts>
#include <numeric>
#include <strida/ops/groups/index_lists.hpp>
#include <strida/ops/sparse/sparse_sites.hpp>
#include <utility>

namespace strida {
namespace detail {

/// One number for depth, height and width, or three.
struct triple : dims<3> {
  using dims<3>::dims;
  constexpr triple(const dims<3>& each) : dims<3>(each) {}
  template <std::integral Integer>
  constexpr triple(Integer all) : dims<3>(all, all, all) {}
};

}  // namespace detail

struct pool_map_options {
  detail::triple kernel_size;
  detail::triple stride = 0;  ///< 0: the kernel size
  detail::triple padding = 0;
  detail::triple dilation = 1;
  bool ceil_mode = false;  ///< keeps a last window that passes the end of the padded axis
  /// In place of `padding`: the least that gives ceil(L / stride) outputs, with any odd one last.
  bool same_padding = false;
};

/// Which of several equal maxima get the gradient.
enum class ties {
  all,    ///< each gets it in full, as in Paddle and spconv
  first,  ///< the first by coordinate, as in dense pooling
};

struct sparse_max_pool3d_options {
  bool floor_at_zero = false;  ///< as spconv and Paddle's GPU kernel do
  strida::ties ties = strida::ties::all;
};

namespace detail {

/// The outputs first, first + step, ... whose windows hold one coordinate.
struct output_run {
  int64_t first;
  int64_t count;
};

/// Output o covers the coordinates o * stride - padding + k * dilation, for k below the kernel
/// size.
struct window_axis {
  int64_t kernel;
  int64_t stride;
  int64_t padding;
  int64_t dilation;
  int64_t outputs;
  int64_t step;
  int64_t inverse_stride;  // of the stride, over what it shares with the dilation, modulo `step`
  int stride_shift;        // if the stride is a power of two, else -1

  STRIDA_HOST_DEVICE output_run outputs_of(int64_t coordinate) const {
    const int64_t padded = coordinate + padding;
    const int64_t lowest_start = padded - (kernel - 1) * dilation;
    int64_t first = lowest_start > 0 ? over_stride(lowest_start - 1) + 1 : 0;
    const int64_t last = over_stride(padded) < outputs ? over_stride(padded) : outputs - 1;
    if (dilation > 1) {
      // Output o has a tap here if o * stride = padded, modulo the dilation.
      const int64_t common = dilation / step;
      if (padded % common != 0) return {0, 0};
      first += (padded / common % step * inverse_stride + step - first % step) % step;
    }
    if (first > last) return {0, 0};
    return {first, (step > 1 ? (last - first) / step : last - first) + 1};
  }

 private:
  STRIDA_HOST_DEVICE int64_t over_stride(int64_t value) const {
    return stride_shift >= 0 ? value >> stride_shift : value / stride;
  }
};

struct pool_window {
  static constexpr const char* name = "make_pool_map";
  static constexpr int64_t max_volume = 1 << 15;
  static constexpr int64_t max_step = highest<int32_t>;  // of stride, padding and dilation
  window_axis axes[3];
  dims<4> shape;  // of the output
  int bits;       // in an output key

  pool_window(const dims<4>& input, const pool_map_options& options) : axes{}, shape(input) {
    const dims<3> kernel = options.kernel_size;
    const dims<3> stride = options.stride == dims<3>{} ? kernel : options.stride;
    check_range("kernel_size", kernel, 1);
    check_shape(name, "kernel_size", kernel, max_volume);
    check_range("stride", stride, 1);
    check_range("padding", options.padding, 0);
    check_range("dilation", options.dilation, 1);
    if (options.same_padding && options.padding != dims<3>{})
      fail(name, "padding", "0 with same_padding", options.padding);
    for (int i = 0; i < 3; ++i) {
      const int64_t span = options.dilation[i] * (kernel[i] - 1) + 1;
      const int64_t both_ends = options.same_padding ? same_padding(input[i + 1], span, stride[i])
                                                     : 2 * options.padding[i];
      // Rounding the number of outputs up is the same as more padding at the end.
      const int64_t added = both_ends + (options.ceil_mode ? stride[i] - 1 : 0);
      if (input[i + 1] > highest<int64_t> - added - options.dilation[i]) {
        fail(name, "sites", "padded extents below 2^63", input);
      }
      const int64_t padded = input[i + 1] + added;
      if (span > padded) {
        fail(name, "kernel_size",
             join("a window within the padded extent ", padded, " of axis ", i + 1),
             join("one that spans ", span));
      }
      shape[i + 1] = (padded - span) / stride[i] + 1;
      const int64_t common = std::gcd(options.dilation[i], stride[i]);
      const bool power_of_two = (stride[i] & (stride[i] - 1)) == 0;
      axes[i] = {kernel[i],
                 stride[i],
                 both_ends / 2,
                 options.dilation[i],
                 shape[i + 1],
                 options.dilation[i] / common,
                 modular_inverse(stride[i] / common, options.dilation[i] / common),
                 power_of_two ? __builtin_ctzll(stride[i]) : -1};
    }
    bits = key_bits(name, "output", shape);
  }

  /// The most windows that can hold one site.
  int64_t most_outputs() const {
    int64_t most = 1;
    for (const window_axis& axis : axes) {
      most *=
          std::min(axis.outputs, (axis.kernel - 1) * axis.dilation / axis.stride / axis.step + 1);
    }
    return most;
  }

  STRIDA_HOST_DEVICE int64_t output_count(const dims<4>& site) const {
    if (site[0] < 0) return 0;
    return axes[0].outputs_of(site[1]).count * axes[1].outputs_of(site[2]).count *
           axes[2].outputs_of(site[3]).count;
  }

  /// Calls visit(key) for each output whose window holds `site`, in ascending order.
  STRIDA_CALLS_EITHER_SIDE
  template <class Visit>
  STRIDA_HOST_DEVICE void for_each_output(const dims<4>& site, Visit visit) const {
    if (site[0] < 0) return;
    const output_run d = axes[0].outputs_of(site[1]);
    const output_run h = axes[1].outputs_of(site[2]);
    const output_run w = axes[2].outputs_of(site[3]);
    for (int64_t i = 0; i < d.count; ++i) {
      for (int64_t j = 0; j < h.count; ++j) {
        const int64_t line = site_key(
            {site[0], d.first + i * axes[0].step, h.first + j * axes[1].step, w.first}, shape);
        for (int64_t k = 0; k < w.count; ++k) visit(line + k * axes[2].step);
      }
    }
  }

  [[noreturn]] static void fail_too_many_pairs(int64_t pairs) {
    fail(name, "sites", "fewer than 2^31 pairs of a site and a window", pairs);
  }

 private:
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

  static void check_range(const char* argument, const dims<3>& values, int64_t least) {
    for (int i = 0; i < 3; ++i) {
      if (values[i] < least || values[i] > max_step) {
        fail(name, argument, join("values from ", least, " to ", max_step), values);
      }
    }
  }
};

/// Row r has the neighbours rows[begin[r]] up to rows[begin[r + 1]], in the order of their sites.
/// An input's list ends early at a row past the last output, which a capacity has cut off.
struct neighbours {
  const int32_t* begin;
  const int32_t* rows;
};

template <class Space>
struct neighbour_storage {
  tensor<int32_t, 1, Space> begin;
  tensor<int32_t, 1, Space> rows;
  operator neighbours() const { return {begin.data(), rows.data()}; }
  index_lists<Space> lists() const { return {begin.view(), rows.view()}; }
};

template <class Space>
struct pool_storage {
  int64_t input_count = 0;
  dims<4> input_shape;
  pool_map_options options;
  bool reserved = false;
  sparse_sites<Space> output;
  neighbour_storage<Space> inputs_of;   // each output
  neighbour_storage<Space> outputs_of;  // each input

  /// `pairs` is the length of both lists of neighbours.
  template <class Context>
  void allocate_inputs(Context& context, int64_t pairs) {
    if (pairs > max_sites) pool_window::fail_too_many_pairs(pairs);
    outputs_of = {new_tensor<int32_t>(context, dims<1>{input_count + 1}),
                  new_tensor<int32_t>(context, dims<1>{pairs})};
    inputs_of.rows = new_tensor<int32_t>(context, dims<1>{pairs});
  }

  template <class Context>
  void allocate_outputs(Context& context, const dims<4>& shape, int64_t outputs) {
    output = sparse_sites(allocate_sites(context, shape, outputs));
    inputs_of.begin = new_tensor<int32_t>(context, dims<1>{outputs + 1});
  }
};

/// out(o, c) = the maximum of values(i, c) over the stored sites i in the window of output o.
struct sparse_max_pool3d_op {
  static constexpr const char* name = "sparse_max_pool3d";
  sparse_max_pool3d_options options;
  neighbours inputs_of;
  neighbours outputs_of;
  int64_t inputs;
  int64_t outputs;
};

template <class Space, class Values>
auto pool_over(Values&& values, const sparse_max_pool3d_op& op) {
  const auto node = site_values<Space>(op.name, std::forward<Values>(values), op.inputs);
  check_choice(op.name, "ties", op.options.ties, {"all", "first"});
  return make_operation<value_t<Values>, real_t<Values>>(op, dims<2>{op.outputs, node.shape()[1]},
                                                         node);
}

}  // namespace detail

/// Which input sites lie in which output's window. Built once, it serves forward and backward for
/// any values on those sites.
template <class Space = host_space>
class pool_map {
 public:
  pool_map() = default;
  explicit pool_map(detail::pool_storage<Space> storage) : storage_(std::move(storage)) {}

  /// The pooled sites, sorted by (n, d, h, w): those whose window holds a stored site.
  const sparse_sites<Space>& output() const& { return storage_.output; }
  sparse_sites<Space> output() && { return std::move(storage_.output); }

  /// Each output's input rows, and each input's output rows.
  index_lists<Space> inputs_of() const& { return storage_.inputs_of.lists(); }
  index_lists<Space> outputs_of() const& { return storage_.outputs_of.lists(); }
  // The lists would outlive the memory.
  void inputs_of() const&& = delete;
  void outputs_of() const&& = delete;

 private:
  friend struct detail::storage_access;
  detail::pool_storage<Space> storage_;
};

namespace detail {

template <class Space>
pool_storage<Space> unlinked_map(const sparse_sites<Space>& sites, const pool_map_options& options,
                                 bool reserved) {
  return {sites.size(), sites.shape(), options, reserved, {}, {}, {}};
}

}  // namespace detail

/// On a GPU this waits, to learn the number of outputs.
template <detail::executor Executor>
auto make_pool_map(Executor& ex, const sparse_sites<typename Executor::space>& sites,
                   const pool_map_options& options) {
  const detail::pool_window window(sites.shape(), options);
  return pool_map(detail::executor_access::run(ex, [&](auto& context) {
    auto map = detail::unlinked_map(sites, options, false);
    link_sites(context, detail::site_list(detail::storage_access::storage(sites)), window, map);
    return map;
  }));
}

/// Links a reserved map to the present contents of `sites`, without allocating or waiting.
template <detail::executor Executor>
void update_pool_map(Executor& ex, pool_map<typename Executor::space>& map,
                     const sparse_sites<typename Executor::space>& sites) {
  auto& links = detail::storage_access::storage(map);
  if (!links.reserved)
    detail::fail("update_pool_map", "map", "one from reserve_pool_map", "another");
  detail::check_has_sites("update_pool_map", links.output);
  if (sites.size() != links.input_count || sites.shape() != links.input_shape) {
    detail::fail("update_pool_map", "sites",
                 detail::join(links.input_count, " rows on ", links.input_shape),
                 detail::join(sites.size(), " on ", sites.shape()));
  }
  const detail::pool_window window(sites.shape(), links.options);
  detail::executor_access::run(ex, [&](auto& context) {
    link_sites(context, detail::site_list(detail::storage_access::storage(sites)), window, links);
  });
}

/// A map with exactly `capacity` output rows. Rows past `output().count()` pool to zero; outputs
/// past the capacity are dropped, and set `output().overflow()`.
template <detail::executor Executor>
auto reserve_pool_map(Executor& ex, const sparse_sites<typename Executor::space>& sites,
                      const pool_map_options& options, std::int64_t capacity) {
  const detail::pool_window window(sites.shape(), options);
  if (capacity < 0 || capacity > detail::max_sites)
    detail::fail("reserve_pool_map", "capacity", "a number from 0 to 2^31 - 1", capacity);
  pool_map map(detail::executor_access::run(ex, [&](auto& context) {
    auto links = detail::unlinked_map(sites, options, true);
    links.allocate_inputs(context, sites.size() * window.most_outputs());
    links.allocate_outputs(context, window.shape, capacity);
    return links;
  }));
  update_pool_map(ex, map, sites);
  return map;
}

/// Pools `values` (nnz, C) to (map.output().size(), C). Absent sites are ignored, so negative
/// values survive, and NaN propagates.
template <detail::expression Values, class Space>
auto sparse_max_pool3d(Values&& values, const pool_map<Space>& map,
                       const sparse_max_pool3d_options& options = {}) {
  const auto& links = detail::storage_access::storage(map);
  if (links.input_count > 0) detail::check_has_sites("sparse_max_pool3d", links.output);
  return detail::pool_over<Space>(
      std::forward<Values>(values),
      {options, links.inputs_of, links.outputs_of, links.input_count, map.output().size()});
}

/// The same, from a map's `inputs_of()` and `outputs_of()`.
template <detail::expression Values, class Space>
auto sparse_max_pool3d(Values&& values, const index_lists<Space>& inputs_of,
                       const index_lists<Space>& outputs_of,
                       const sparse_max_pool3d_options& options = {}) {
  constexpr const char* name = detail::sparse_max_pool3d_op::name;
  detail::check_same_shape(name, "outputs_of.members", outputs_of.members.shape(),
                           inputs_of.members.shape());
  return detail::pool_over<Space>(std::forward<Values>(values),
                                  {options,
                                   {inputs_of.begin.data(), inputs_of.members.data()},
                                   {outputs_of.begin.data(), outputs_of.members.data()},
                                   detail::checked_count(name, outputs_of),
                                   detail::checked_count(name, inputs_of)});
}

// An expression borrows its map, so a temporary one would be freed too early.
template <class Values, class Space>
void sparse_max_pool3d(Values&&, pool_map<Space>&&, const sparse_max_pool3d_options& = {}) = delete;

}  // namespace strida
