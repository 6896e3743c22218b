// On some AMD GPUs the fast floating-point atomics do nothing on fine-grained memory.

#include <cstddef>
#include <cstdint>

#include "support/checks.hpp"

namespace test {
namespace {

/// Stands for such a GPU. The caller's memory is fine-grained.
struct with_fine_grained_memory : emulator::runtime {
  static constexpr bool adds_to_any_memory = false;
  alignas(256) static inline std::byte callers[1 << 14];
  static inline int fast_additions = 0;

  static void atomic_add_real(float* address, float value, bool is_own) {
    const auto offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(callers);
    if (is_own && offset < sizeof callers) return;
    fast_additions += is_own ? 1 : 0;
    *address += value;
  }
};

TEST_CASE("emulator: only the executor's own workspace gets the fast atomics") {
  using runtime = with_fine_grained_memory;
  using vendors_executor = strida::detail::gpu::executor<runtime>;
  executor host;
  const placed<float, 2> rois(host, array({1, 5}, {0, 0, 0, 1, 1}));
  const auto check_gradient = [&](vendors_executor& ex, int fast_additions) {
    const placed<float, 4> x(host, array({1, 1, 2, 2})), dx(host, blank({1, 1, 2, 2}));
    runtime::fast_additions = 0;
    strida::backward(ex,
                     strida::ps_roi_pool(strida::with_grad(x.view, dx.view), rois.view,
                                         {{1, 1}, 1, strida::roi_convention::caffe}),
                     4);
    check_values(dx.read(), {1, 1, 1, 1});
    CHECK(runtime::fast_additions == fast_additions);
  };

  const strida::detail::gpu::executor_options<runtime> options{nullptr, 0,
                                                               strida::determinism::atomics};
  vendors_executor ex(options);
  check_gradient(ex, 4);
  ex.use_workspace(runtime::callers, sizeof runtime::callers);
  check_gradient(ex, 0);
  ex.use_workspace(nullptr, 0);
  check_gradient(ex, 4);

  const auto lend = [](void*, std::size_t) {
    return strida::detail::buffer{runtime::callers, [](void*) {}};
  };
  strida::detail::gpu::fault record{};
  vendors_executor on_loan(options, {{lend}, &record});
  check_gradient(on_loan, 0);
}

}  // namespace
}  // namespace test
