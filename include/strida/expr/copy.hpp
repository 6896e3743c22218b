#pragma once

// Copies between the host and an executor's memory. A backend whose memory is not the host's
// provides transfer(context, to, from) for two views of one shape and type, one of them on the
// host.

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
