#include "python/native/executor_lease.hpp"

#include <utility>
#include <vector>

#include "python/native/cpu/threads.hpp"

namespace strida::python {
namespace {

std::vector<std::unique_ptr<runtime::executor>> idle;  // guarded by the GIL

}  // namespace

executor_lease::executor_lease(nanobind::handle place) {
  const int asked = nanobind::cast<int>(place);
  const int threads = asked == 0 ? default_threads() : asked;
  if (!idle.empty()) {
    executor_ = std::move(idle.back());
    idle.pop_back();
    if (executor_->threads() == threads) return;
  }
  executor_ = std::make_unique<runtime::executor>(
      cpu::executor_options{.threads = threads, .parallel_for = on_threads});
}

void executor_lease::end_well() { idle.push_back(std::move(executor_)); }

void executor_lease::release_idle() { idle.clear(); }

}  // namespace strida::python
