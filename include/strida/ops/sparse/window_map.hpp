#pragma once

// The kernel map, under both its names. The functions for pools differ from those for convolutions
// in two ways only: their stride defaults to the kernel's size, and their map keeps no taps.

#include <concepts>
#include <strida/ops/groups/segments.hpp>
#include <strida/ops/sparse/kernel_map.hpp>
#include <utility>

namespace strida {

/// The options of `make_window_map` and `reserve_window_map`. Each size is one number or three. A
/// `kernel_size` of two numbers makes the window flat, and the other sizes then leave depth alone.
struct window_options {
  detail::axis_sizes<3> kernel_size;         ///< the taps of a window
  detail::axis_sizes<3> stride = 1;          ///< 0: the kernel size
  detail::axis_sizes<3> padding = 0;         ///< the empty cells on each side
  detail::axis_sizes<3> dilation = 1;        ///< the cells from one tap to the next
  window_kind kind = window_kind::regular;   ///< which outputs there are
  detail::axis_sizes<3> output_padding = 0;  ///< more cells at the end of a transposed result
  bool ceil_mode = false;  ///< keeps a last window that passes the end of the padded axis
  /// In place of `padding`: the least that gives ceil(L / stride) outputs, with any odd one last.
  bool same_padding = false;
};

/// The options of `make_pool_map` and `reserve_pool_map`. They are those of `window_options`, in
/// the order and with the stride that are usual for a pool.
struct pool_map_options {
  detail::axis_sizes<3> kernel_size;         ///< the taps of a window
  detail::axis_sizes<3> stride = 0;          ///< 0: the kernel size
  detail::axis_sizes<3> padding = 0;         ///< the empty cells on each side
  detail::axis_sizes<3> dilation = 1;        ///< the cells from one tap to the next
  bool ceil_mode = false;                    ///< keeps a last window that passes the end
  bool same_padding = false;                 ///< pads to ceil(L / stride) outputs
  window_kind kind = window_kind::regular;   ///< which outputs there are
  detail::axis_sizes<3> output_padding = 0;  ///< more cells at the end of a transposed result
};

/// A kernel map as plain arrays, which a framework's tensors can carry. Operators trust the
/// contents, which must be as a map gave them. A member past the last row stands for none.
template <class Space = host_space>
struct window_links {
  dims<3> kernel_size;            ///< the taps of a window
  index_lists<Space> inputs_of;   ///< each output
  index_lists<Space> outputs_of;  ///< each input

  /// The same pairs and taps, from the outputs back to the inputs.
  window_links inverse() const { return {kernel_size, outputs_of, inputs_of}; }
};

/// A kernel map: which input sites lie in which output's window, and under which tap. Built once,
/// it serves any layers with that window, forward and backward.
template <class Space = host_space>
class window_map {
 public:
  window_map() = default;
  explicit window_map(detail::kernel_map<Space> storage) : storage_(std::move(storage)) {}

  /// The output sites, sorted by (n, d, h, w), except that a submanifold map has its input's.
  const sparse_sites<Space>& output() const& { return storage_.output; }
  sparse_sites<Space> output() && { return std::move(storage_.output); }

  /// The lists of each output's input rows.
  index_lists<Space> inputs_of() const& { return storage_.inputs_of.lists(); }

  /// The lists of each input's output rows.
  index_lists<Space> outputs_of() const& {
    index_lists<Space> lists =
        storage_.is_submanifold() ? inputs_of() : storage_.outputs_of.lists();
    lists.taps = storage_.outputs_of.taps.view();
    return lists;
  }

  /// Both directions with their taps, as `sparse_conv` takes them.
  window_links<Space> links() const& {
    detail::check_has_sites("window_map", storage_.output);
    if (!storage_.rule.has_taps) {
      detail::fail("window_map", "map", "one from make_window_map or reserve_window_map",
                   "a pool's, which keeps no taps");
    }
    return {storage_.rule.kernel, inputs_of(), outputs_of()};
  }

  /// The same from the outputs back to the inputs, for an inverse convolution.
  window_links<Space> inverse() const& { return links().inverse(); }

  // The lists would outlive the memory.
  void inputs_of() const&& = delete;
  void outputs_of() const&& = delete;
  void links() const&& = delete;
  void inverse() const&& = delete;

 private:
  friend struct detail::storage_access;
  detail::kernel_map<Space> storage_;
};

/// `window_map`, under the name that pools use.
template <class Space = host_space>
using pool_map = window_map<Space>;

namespace detail {

template <one_of<window_options, pool_map_options> Options>
window_rule rule_of(const Options& options) {
  constexpr bool has_taps = std::same_as<Options, window_options>;
  constexpr const char* name = has_taps ? "make_window_map" : "make_pool_map";
  const bool flat = options.kernel_size.given == 2;
  const auto sizes = [flat](const char* argument, axis_sizes<3> each, int64_t neutral) -> dims<3> {
    if (each.given == (flat ? 3 : 2))
      fail(name, argument, "one number, or as many as kernel_size has", each.given);
    if (flat) each[0] = neutral;
    return each;
  };
  return {.name = name,
          .kernel = sizes("kernel_size", options.kernel_size, 1),
          .stride = sizes("stride",
                          options.stride == dims<3>{} ? options.kernel_size : options.stride, 1),
          .padding = sizes("padding", options.padding, 0),
          .dilation = sizes("dilation", options.dilation, 1),
          .output_padding = sizes("output_padding", options.output_padding, 0),
          .kind = options.kind,
          .ceil_mode = options.ceil_mode,
          .same_padding = options.same_padding,
          .has_taps = has_taps};
}

/// Refuses two directions that cannot be those of one map.
template <class Space>
void check_directions(const char* operation, const index_lists<Space>& inputs_of,
                      const index_lists<Space>& outputs_of) {
  check_same_shape(operation, "outputs_of.members", outputs_of.members.shape(),
                   inputs_of.members.shape());
  check_lists(operation, inputs_of);
  check_lists(operation, outputs_of);
}

}  // namespace detail

/// Returns the kernel map of a window over `sites`, for convolutions and pools. On a GPU this
/// waits, to learn the sizes.
template <detail::executor Executor>
auto make_window_map(Executor& ex, const sparse_sites<typename Executor::space>& sites,
                     const window_options& options) {
  return window_map(detail::make_kernel_map(ex, sites, detail::rule_of(options)));
}

/// Returns the kernel map of a window over `sites`, without the taps that only a convolution needs.
/// On a GPU this waits, to learn the sizes.
template <detail::executor Executor>
auto make_pool_map(Executor& ex, const sparse_sites<typename Executor::space>& sites,
                   const pool_map_options& options) {
  return window_map(detail::make_kernel_map(ex, sites, detail::rule_of(options)));
}

/// Returns a `pool_map` that merges the rows of `coordinates` (rows, 4), on a grid of `shape`, that
/// name one site. Its `output()` has the distinct sites, sorted, and `inputs_of()` each one's rows.
/// For the sum of tensors on different sites, join their coordinates, and take the `segment_sum` of
/// their joined values over those lists. On a GPU this waits, to learn the sizes.
template <detail::executor Executor, detail::array Coordinates>
auto merge_sites(Executor& ex, const Coordinates& coordinates, const dims<4>& shape) {
  detail::window_rule rule = detail::rule_of(pool_map_options{.kernel_size = 1});
  rule.name = "merge_sites";
  rule.takes_repeats = true;
  const auto sites = make_sites(ex, coordinates, shape, {.allow_repeats = true});
  return window_map(detail::make_kernel_map(ex, sites, rule));
}

/// Returns `segments` with the rows of each of the N grids of `sites`, whose `segment_max` and
/// `segment_mean` are the global pools.
template <detail::executor Executor>
auto segments_by_batch(Executor& ex, const sparse_sites<typename Executor::space>& sites) {
  return make_segments(ex, sites.coordinates().select(1, 0), sites.shape()[0],
                       {.drop_outside = true});
}

/// Returns a map like `make_window_map`'s with exactly `capacity` output rows, which for a
/// submanifold window is `sites.size()`. Outputs past the capacity are dropped, and set
/// `output().overflow()`.
template <detail::executor Executor>
auto reserve_window_map(Executor& ex, const sparse_sites<typename Executor::space>& sites,
                        const window_options& options, std::int64_t capacity) {
  return window_map(detail::reserve_kernel_map("reserve_window_map", ex, sites,
                                               detail::rule_of(options), capacity));
}

/// Returns a map like `make_pool_map`'s with exactly `capacity` output rows. Rows past
/// `output().count()` pool to zero. Outputs past the capacity are dropped, and set
/// `output().overflow()`.
template <detail::executor Executor>
auto reserve_pool_map(Executor& ex, const sparse_sites<typename Executor::space>& sites,
                      const pool_map_options& options, std::int64_t capacity) {
  return window_map(detail::reserve_kernel_map("reserve_pool_map", ex, sites,
                                               detail::rule_of(options), capacity));
}

/// Builds a reserved `map` again for the present contents of `sites`, without allocating or
/// waiting.
template <detail::executor Executor>
void update_window_map(Executor& ex, window_map<typename Executor::space>& map,
                       const sparse_sites<typename Executor::space>& sites) {
  detail::update_kernel_map("update_window_map", ex, detail::storage_access::storage(map), sites);
}

/// Does the same as `update_window_map`, under the pool's name.
template <detail::executor Executor>
void update_pool_map(Executor& ex, pool_map<typename Executor::space>& map,
                     const sparse_sites<typename Executor::space>& sites) {
  detail::update_kernel_map("update_pool_map", ex, detail::storage_access::storage(map), sites);
}

}  // namespace strida
