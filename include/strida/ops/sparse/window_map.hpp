#pragma once

#include <concepts>
#include <strida/ops/sparse/links.hpp>
#include <utility>

namespace strida {
namespace detail {

/// One number for every axis, two for height and width, or three.
struct window_sizes {
  dims<3> values;
  int count;

  constexpr window_sizes(const dims<3>& each) : values(each), count(3) {}
  constexpr window_sizes(any_integer d, any_integer h, any_integer w)
      : values(d.value, h.value, w.value), count(3) {}
  constexpr window_sizes(any_integer h, any_integer w) : values(0, h.value, w.value), count(2) {}
  template <std::integral Integer>
  constexpr window_sizes(Integer all) : values(all, all, all), count(1) {}
};

}  // namespace detail

/// A `kernel_size` of two numbers makes the window flat. The other options then leave depth alone.
struct window_options {
  detail::window_sizes kernel_size;
  detail::window_sizes stride = 1;
  detail::window_sizes padding = 0;
  detail::window_sizes dilation = 1;
  window_kind kind = window_kind::regular;
  detail::window_sizes output_padding = 0;  ///< more cells at the end of a transposed result
};

/// `index_lists` with each member's tap. A member past the last row stands for none.
template <class Space = host_space>
struct tap_lists {
  view<const std::int32_t, 1, Space> begin;
  view<const std::int32_t, 1, Space> members;
  view<const std::int32_t, 1, Space> taps;
  /// The lists' numbers, with those that have similar taps together. It only affects speed, and may
  /// be empty.
  view<const std::int32_t, 1, Space> order = {};
};

/// A window map as plain arrays, which a framework's tensors can carry. Operators trust the
/// contents, which must be as a map gave them.
template <class Space = host_space>
struct window_links {
  dims<3> kernel_size;
  tap_lists<Space> inputs_of;   ///< each output
  tap_lists<Space> outputs_of;  ///< each input

  /// The same pairs and taps, from the outputs back to the inputs.
  window_links inverse() const { return {kernel_size, outputs_of, inputs_of}; }
};

/// Which input sites lie under which taps of which outputs. Built once, it serves any layers with
/// that window, forward and backward.
template <class Space = host_space>
class window_map {
 public:
  window_map() = default;
  explicit window_map(detail::link_storage<Space> storage) : storage_(std::move(storage)) {}

  /// Sorted by (n, d, h, w), except that a submanifold map has its input's.
  const sparse_sites<Space>& output() const& { return storage_.output; }
  sparse_sites<Space> output() && { return std::move(storage_.output); }

  window_links<Space> links() const& {
    detail::check_has_sites("window_map", storage_.output);
    const auto lists = [](const auto& rows, const auto& taps) {
      return tap_lists<Space>{rows.begin.view(), rows.rows.view(), taps.view(), rows.order.view()};
    };
    return {storage_.rule.kernel, lists(storage_.inputs_of, storage_.inputs_of.taps),
            lists(storage_.is_submanifold() ? storage_.inputs_of : storage_.outputs_of,
                  storage_.outputs_of.taps)};
  }
  window_links<Space> inverse() const& { return links().inverse(); }
  // The lists would outlive the memory.
  void links() const&& = delete;
  void inverse() const&& = delete;

 private:
  friend struct detail::storage_access;
  detail::link_storage<Space> storage_;
};

namespace detail {

inline window_rule rule_of(const window_options& options) {
  constexpr const char* name = "make_window_map";
  const bool flat = options.kernel_size.count == 2;
  const auto sizes = [flat](const char* argument, window_sizes given, int64_t neutral) {
    if (given.count == (flat ? 3 : 2))
      fail(name, argument, "one number, or as many as kernel_size has", given.count);
    if (flat) given.values[0] = neutral;
    return given.values;
  };
  return {.name = name,
          .kernel = sizes("kernel_size", options.kernel_size, 1),
          .stride = sizes("stride", options.stride, 1),
          .padding = sizes("padding", options.padding, 0),
          .dilation = sizes("dilation", options.dilation, 1),
          .output_padding = sizes("output_padding", options.output_padding, 0),
          .kind = options.kind};
}

}  // namespace detail

/// On a GPU this waits, to learn the sizes.
template <detail::executor Executor>
auto make_window_map(Executor& ex, const sparse_sites<typename Executor::space>& sites,
                     const window_options& options) {
  return window_map(detail::make_links<detail::with_taps>(ex, sites, detail::rule_of(options)));
}

/// A map with exactly `capacity` output rows, which for a submanifold window is `sites.size()`.
/// Outputs past the capacity are dropped, and set `output().overflow()`.
template <detail::executor Executor>
auto reserve_window_map(Executor& ex, const sparse_sites<typename Executor::space>& sites,
                        const window_options& options, std::int64_t capacity) {
  return window_map(
      detail::reserve_links<detail::with_taps>(ex, sites, detail::rule_of(options), capacity));
}

/// Links a reserved map to the present contents of `sites`, without allocating or waiting.
template <detail::executor Executor>
void update_window_map(Executor& ex, window_map<typename Executor::space>& map,
                       const sparse_sites<typename Executor::space>& sites) {
  detail::update_links<detail::with_taps>(ex, detail::storage_access::storage(map), sites);
}

}  // namespace strida
