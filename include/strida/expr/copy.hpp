#pragma once

// Copies between the host and an executor's memory. A backend whose memory is not the host's
// provides transfer(context, to, from) for two views of one shape and type, one of them on the
// host. It also has queue_transfer, for which the device's view need not be dense.

#include <concepts>
#include <strida/expr/assign.hpp>

namespace strida {
namespace detail {

template <class Executor, class To, class From>
void copy_between(Executor& ex, const To& to, const From& from) {
  if constexpr (std::same_as<typename To::space, typename From::space>) {
    assign(ex, to, from);
  } else if (to.size() > 0) {
    executor_access::run(ex, [&](auto& context) { transfer(context, to, to_node(from)); });
  }
}

}  // namespace detail

/// A row-major copy of `source` in the executor's memory.
template <detail::executor Executor, detail::array Array>
auto copy_to(Executor& ex, const Array& source) {
  auto copy = empty<typename Array::value_type>(ex, source.shape());
  detail::copy_between(ex, copy.view(), detail::borrow(source));
  return copy;
}

/// A row-major copy of `source` in host memory. Waits for the executor's queued work.
template <detail::executor Executor, detail::array Array>
auto copy_to_host(Executor& ex, const Array& source) {
  using value_type = typename Array::value_type;
  const auto bytes = static_cast<std::size_t>(source.size()) * sizeof(value_type);
  tensor<value_type, Array::rank> copy(detail::allocate_host(bytes), source.shape());
  detail::copy_between(ex, copy.view(), detail::borrow(source));
  ex.synchronize();
  return copy;
}

/// Copies `from` into `to`, which has its shape and type. Either may be the host's. A GPU only
/// queues the copy, so pinned host memory must stay as it is, or unread, until the executor has
/// synchronized. Host memory that a device fills must have no gaps.
template <detail::executor Executor, detail::array To, detail::array From>
void copy_into(Executor& ex, To&& to, const From& from) {
  const auto target = detail::borrow_writable(std::forward<To>(to));
  const auto source = detail::to_node(detail::borrow(from));
  using to_space = typename decltype(target)::space;
  using from_space = typename From::space;
  static_assert(std::same_as<typename decltype(target)::value_type, typename From::value_type>,
                "strida::copy_into: both arrays must have one type");
  detail::check_same_shape("copy_into", "to", target.shape(), source.shape());
  if constexpr (std::same_as<to_space, from_space>) {
    assign(ex, target, source);
  } else {
    constexpr bool downloads = std::same_as<to_space, host_space>;
    detail::check_writable("copy_into", "to", target, aliasing::check);
    if (target.size() == 0) return;
    if (const auto span = detail::reach_of(target);
        downloads && span.high - span.low >= target.size())
      detail::fail("copy_into", "to", "host memory with no gaps", detail::describe(target));
    using on_device = std::conditional_t<downloads, decltype(source), decltype(target)>;
    static_assert(downloads || std::same_as<from_space, host_space>,
                  "strida::copy_into: one of two different spaces must be the host's");
    detail::run_on<on_device>(ex, [&](auto& context) { queue_transfer(context, target, source); });
  }
}

/// An uninitialised host tensor that the executor's GPU can copy to or from while the host goes on.
/// For other executors it is ordinary memory.
template <class T, detail::executor Executor, int Rank>
tensor<T, Rank> empty_pinned(Executor& ex, const dims<Rank>& shape) {
  detail::check_shape("empty_pinned", "shape", shape);
  const auto bytes = static_cast<std::size_t>(detail::product(shape)) * sizeof(T);
  return {detail::executor_access::allocate_pinned(ex, bytes), shape};
}

/// The same for a shape in braces.
template <class T, detail::executor Executor, int Rank>
auto empty_pinned(Executor& ex, const detail::any_integer (&shape)[Rank]) {
  return empty_pinned<T>(ex, detail::to_dims(shape));
}

/// Runs an expression of one element, and returns its value. Waits for the executor's queued work.
template <detail::executor Executor, detail::expression Expression>
auto item(Executor& ex, const Expression& expression) {
  if (detail::product(expression.shape()) != 1)
    detail::fail("item", "expression", "one element", expression.shape());
  if constexpr (std::same_as<typename Executor::space, host_space>) {
    typename Expression::value_type value{};
    assign(ex, detail::dense_view(&value, expression.shape()), expression);
    return value;
  } else {
    return copy_to_host(ex, eval(ex, expression)).item();
  }
}

}  // namespace strida
