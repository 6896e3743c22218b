#include "python/native/executor_lease.hpp"

#include <pthread.h>

#include <functional>
#include <thread>
#include <utility>
#include <vector>

namespace strida::python {
namespace {

std::vector<std::unique_ptr<runtime::executor>> idle;  // guarded by the GIL
bool is_forked_child = false;

[[maybe_unused]] const int watches_forks = pthread_atfork(nullptr, nullptr, [] {
  is_forked_child = true;
  idle.clear();
});

/// GNU's OpenMP would wait for ever on the parent's threads, which a child does not have.
void on_new_threads(int count, const std::function<void(int)>& body) {
  std::vector<std::jthread> helpers;
  for (int i = 1; i < count; ++i) helpers.emplace_back(std::cref(body), i);
  body(0);
}

}  // namespace

executor_lease::executor_lease(nanobind::handle place) {
  cpu::executor_options options{.threads = nanobind::cast<int>(place)};
  if (options.threads == 0) options.threads = runtime::executor().threads();
  if (!idle.empty()) {
    executor_ = std::move(idle.back());
    idle.pop_back();
    if (executor_->threads() == options.threads) return;
  }
  if (is_forked_child) options.parallel_for = on_new_threads;
  executor_ = std::make_unique<runtime::executor>(options);
}

void executor_lease::end_well() { idle.push_back(std::move(executor_)); }

void executor_lease::release_idle() { idle.clear(); }

}  // namespace strida::python
