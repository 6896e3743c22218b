#include "python/native/cpu/threads.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <future>
#include <stdexcept>
#include <thread>
#include <vector>

#if defined(_OPENMP)
#include <omp.h>
#endif
#if !defined(_WIN32)
#include <pthread.h>
#endif

namespace strida::python {
namespace {

using loop_body = std::function<void(int)>;

/// `torch_parallel_for`, of PyTorch's stable C interface from 2.10 on. It returns 0 for success.
using torch_entry = std::int32_t (*)(std::int64_t begin, std::int64_t end, std::int64_t grain,
                                     void (*part)(std::int64_t, std::int64_t, void*), void* data);

/// `GOMP_parallel`, which starts a parallel region in GNU's runtime and in LLVM's.
using openmp_entry = void (*)(void (*member)(void*), void* data, unsigned threads, unsigned flags);

std::atomic<torch_entry> torch_parallel_for;
std::atomic<openmp_entry> gomp_parallel;

/// GNU's OpenMP would wait for ever on the parent's threads, which a child does not have.
bool is_forked_child = false;
#if !defined(_WIN32)
[[maybe_unused]] const int watches_forks =
    pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
#endif

void on_new_threads(int count, const loop_body& body) {
  std::vector<std::future<void>> helpers;  // Each waits for its thread as it is destroyed.
  for (int i = 1; i < count; ++i)
    helpers.push_back(std::async(std::launch::async, std::cref(body), i));
  body(0);
}

void through_torch(torch_entry entry, int count, const loop_body& body) {
  const auto part = [](std::int64_t begin, std::int64_t end, void* data) {
    for (std::int64_t i = begin; i < end; ++i)
      (*static_cast<loop_body*>(data))(static_cast<int>(i));
  };
  if (entry(0, count, 1, part, const_cast<loop_body*>(&body)) != 0)
    throw std::runtime_error("strida: PyTorch could not run a parallel loop");
}

void through_openmp(openmp_entry entry, int count, const loop_body& body) {
  struct loop {
    int count;
    const loop_body& body;
    std::atomic<int> next = 0;
  } shared{count, body};
  const auto member = [](void* data) {
    loop& each = *static_cast<loop*>(data);
    for (int i = each.next++; i < each.count; i = each.next++) each.body(i);
  };
  // With 0, the team keeps PyTorch's size. GNU's runtime ends the threads that a smaller one
  // spares.
  entry(member, &shared, 0, 0);
}

}  // namespace

int default_threads() {
#if defined(_OPENMP)
  return omp_get_max_threads();
#else
  return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
#endif
}

void on_threads(int count, const loop_body& body) {
  if (is_forked_child) return on_new_threads(count, body);
  if (const torch_entry entry = torch_parallel_for) return through_torch(entry, count, body);
  if (const openmp_entry entry = gomp_parallel) return through_openmp(entry, count, body);
#if defined(_OPENMP)
#pragma omp parallel for schedule(static, 1)
  for (int i = 0; i < count; ++i) body(i);
#else
  on_new_threads(count, body);
#endif
}

void define_threads(nanobind::module_& scope) {
  // NOLINTBEGIN(performance-no-int-to-ptr)
  scope.def("borrow_threads", [](std::uintptr_t from_torch, std::uintptr_t from_openmp) {
    torch_parallel_for = reinterpret_cast<torch_entry>(from_torch);
    gomp_parallel = reinterpret_cast<openmp_entry>(from_openmp);
  });
  // NOLINTEND(performance-no-int-to-ptr)
}

}  // namespace strida::python
