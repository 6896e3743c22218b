#pragma once

#include <concepts>
#include <strida/ops/sparse/window_map.hpp>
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

inline window_rule rule_of(const pool_map_options& options) {
  return {.name = "make_pool_map",
          .kernel = options.kernel_size,
          .stride = options.stride == dims<3>{} ? options.kernel_size : options.stride,
          .padding = options.padding,
          .dilation = options.dilation,
          .ceil_mode = options.ceil_mode,
          .same_padding = options.same_padding};
}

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
  explicit pool_map(detail::link_storage<Space> storage) : storage_(std::move(storage)) {}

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
  detail::link_storage<Space> storage_;
};

/// On a GPU this waits, to learn the number of outputs.
template <detail::executor Executor>
auto make_pool_map(Executor& ex, const sparse_sites<typename Executor::space>& sites,
                   const pool_map_options& options) {
  return pool_map(detail::make_links<detail::without_taps>(ex, sites, detail::rule_of(options)));
}

/// Links a reserved map to the present contents of `sites`, without allocating or waiting.
template <detail::executor Executor>
void update_pool_map(Executor& ex, pool_map<typename Executor::space>& map,
                     const sparse_sites<typename Executor::space>& sites) {
  detail::update_links<detail::without_taps>(ex, detail::storage_access::storage(map), sites);
}

/// A map with exactly `capacity` output rows. Rows past `output().count()` pool to zero; outputs
/// past the capacity are dropped, and set `output().overflow()`.
template <detail::executor Executor>
auto reserve_pool_map(Executor& ex, const sparse_sites<typename Executor::space>& sites,
                      const pool_map_options& options, std::int64_t capacity) {
  return pool_map(
      detail::reserve_links<detail::without_taps>(ex, sites, detail::rule_of(options), capacity));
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

/// The same, over a convolution's windows.
template <detail::expression Values, class Space>
auto sparse_max_pool3d(Values&& values, const window_map<Space>& map,
                       const sparse_max_pool3d_options& options = {}) {
  const window_links<Space> links = map.links();
  return sparse_max_pool3d(std::forward<Values>(values),
                           index_lists<Space>{links.inputs_of.begin, links.inputs_of.members},
                           index_lists<Space>{links.outputs_of.begin, links.outputs_of.members},
                           options);
}

// An expression borrows its map, so a temporary one would be freed too early.
template <class Values, class Space>
void sparse_max_pool3d(Values&&, window_map<Space>&&,
                       const sparse_max_pool3d_options& = {}) = delete;
template <class Values, class Space>
void sparse_max_pool3d(Values&&, pool_map<Space>&&, const sparse_max_pool3d_options& = {}) = delete;

}  // namespace strida
