#pragma once

#include <cstddef>
#include <functional>
#include <strida/cpu/executor.hpp>
#include <strida/expr/copy.hpp>
#include <utility>

namespace strida::runtime {

/// The CPU's executor, to which a binding may lend memory, as it does to a GPU's. The tensors that
/// a record makes on the way to its results then lie there.
class host_executor : public cpu::executor {
 public:
  using cpu::executor::executor;

  /// take(bytes) gives a block on a cache line of its own, which lasts until the call ends.
  void borrow_from(std::function<void*(std::size_t)> take) { take_ = std::move(take); }

  /// The operators find this in place of the general one, which would allocate its copy.
  template <detail::array Array>
  friend auto copy_to_host(host_executor& ex, const Array& source) {
    return copy_to(ex, source);
  }

 private:
  friend struct detail::executor_access;

  detail::buffer allocate(std::size_t bytes) const {
    if (!take_ || bytes == 0) return detail::allocate_host(bytes);
    return {take_(bytes), [](void*) {}};
  }

  std::function<void*(std::size_t)> take_;
};

}  // namespace strida::runtime
