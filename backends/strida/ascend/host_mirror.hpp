#pragma once

// Holds host copies of device arrays, for work that CANN cannot do.

#include <strida/ascend/layout.hpp>
#include <vector>

namespace strida::detail::ascend {

class host_mirror {
 public:
  /// Throws, unless the executor lets work go through the host.
  host_mirror(context& ctx, const char* operation, const std::string& cause) : ctx_(ctx) {
    ctx.require_host(operation, cause);
  }

  /// Uninitialised.
  template <class T, int Rank>
  view<T, Rank> make(const dims<Rank>& shape) {
    const size_t bytes = ctx_.checking ? 0 : bytes_of<T>(product(shape));
    return dense_view(static_cast<T*>(held_.emplace_back(allocate_host(bytes)).data()), shape);
  }

  /// A flat tree, with a host copy in the place of each view.
  template <class Flat>
  auto fetch(const Flat& flat) {
    if constexpr (is_view<Flat>) {
      const auto copy = make<typename Flat::value_type>(flat.shape());
      transfer(ctx_, copy, flat);
      return to_node(copy);
    } else if constexpr (is_pointwise<Flat>) {
      return flat.args.apply(
          [&](const auto&... args) { return with_args(flat, flat.shape(), fetch(args)...); });
    } else {
      return flat;
    }
  }

  template <class T>
  const T* fetch(const T* data, int64_t count) {
    return fetch(dense_view<space>(data, dims<1>{count})).data();
  }

  /// A copy of a dense host array in the device's workspace.
  template <class T, int Rank>
  auto send(const view<T, Rank>& values) {
    const auto copy = temporary<std::remove_const_t<T>>(ctx_, values.shape());
    transfer(ctx_, copy, values);
    return to_node(copy);
  }

  /// Calls work(CPU context).
  template <class Work>
  void run(const Work& work) const {
    if (!ctx_.checking) executor_access::run(*ctx_.host, work);
  }

 private:
  context& ctx_;
  std::vector<buffer> held_;
};

}  // namespace strida::detail::ascend
