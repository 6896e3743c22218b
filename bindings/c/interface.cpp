// The functions of <strida/c.h>.

#include <cstdio>
#include <exception>
#include <strida/core/error.hpp>

#include "c/handles.hpp"

namespace strida::runtime::c {
std::unique_ptr<strida_executor> make_executor(const c_executor_options& options);
}

#if defined(STRIDA_C_CUDA)
namespace strida::cuda_bindings::c {
std::unique_ptr<strida_executor> make_executor(const c_executor_options& options);
}
#endif

namespace strida::c {
namespace {

// Of fixed size, so that reporting a failure cannot fail.
thread_local char message[1024];

strida_status failure(strida_status status, const char* text) {
  std::snprintf(message, sizeof message, "%s", text);
  return status;
}

template <class Work>
strida_status guarded(const Work& work) noexcept {
  try {
    work();
    return STRIDA_OK;
  } catch (const error& refusal) {
    return failure(STRIDA_BAD_ARGUMENT, refusal.what());
  } catch (const std::bad_alloc&) {
    return failure(STRIDA_OUT_OF_MEMORY, "strida: out of memory");
  } catch (const std::exception& other) {
    return failure(STRIDA_INTERNAL_ERROR, other.what());
  } catch (...) {
    return failure(STRIDA_INTERNAL_ERROR, "strida: an unknown failure");
  }
}

template <class T>
T& given(const char* function, const char* argument, T* pointer) {
  if (pointer == nullptr) detail::fail(function, argument, "a pointer", "null");
  return *pointer;
}

/// Calls one of the executor's members that take an operator's name and its arguments.
template <class Member>
auto run(const char* function, Member member, strida_executor* executor, const char* name,
         const strida_argument* arguments, std::size_t count) {
  strida_executor& on = given(function, "executor", executor);
  const std::string_view called = &given(function, "name", name);
  return (on.*member)(called, {&given(function, "arguments", arguments), count});
}

}  // namespace
}  // namespace strida::c

using namespace strida::c;

extern "C" {

const char* strida_message() { return message; }

strida_status strida_make_cpu_executor(int threads, strida_executor** executor) {
  return guarded([&] {
    strida_executor*& made = given("make_cpu_executor", "executor", executor);
    made = strida::runtime::c::make_executor({.threads = threads}).release();
  });
}

strida_status strida_make_cuda_executor([[maybe_unused]] int device, [[maybe_unused]] void* stream,
                                        strida_executor** executor) {
  return guarded([&] {
    [[maybe_unused]] strida_executor*& made = given("make_cuda_executor", "executor", executor);
#if defined(STRIDA_C_CUDA)
    made = strida::cuda_bindings::c::make_executor({.device = device, .stream = stream}).release();
#else
    strida::detail::fail("make_cuda_executor", "library", "one built with STRIDA_C_CUDA",
                         "one for the CPU alone");
#endif
  });
}

strida_status strida_synchronize(strida_executor* executor) {
  return guarded([&] { given("synchronize", "executor", executor).synchronize(); });
}

strida_status strida_forward(strida_executor* executor, const char* name,
                             const strida_argument* arguments, size_t count) {
  return guarded(
      [&] { run("forward", &strida_executor::forward, executor, name, arguments, count); });
}

strida_status strida_backward(strida_executor* executor, const char* name,
                              const strida_argument* arguments, size_t count) {
  return guarded(
      [&] { run("backward", &strida_executor::backward, executor, name, arguments, count); });
}

strida_status strida_make_map(strida_executor* executor, const char* name,
                              const strida_argument* arguments, size_t count, strida_map** map) {
  return guarded([&] {
    strida_map*& made = given("make_map", "map", map);
    made = run("make_map", &strida_executor::make_map, executor, name, arguments, count).release();
  });
}

strida_status strida_map_result(const strida_map* map, const char* name, DLTensor* result) {
  return guarded([&] {
    const DLTensor* const found =
        given("map_result", "map", map).find(&given("map_result", "name", name));
    if (found == nullptr) strida::detail::fail(map->maker(), "name", "one of its results", name);
    given("map_result", "result", result) = *found;
  });
}

void strida_free_executor(strida_executor* executor) { delete executor; }
void strida_free_map(strida_map* map) { delete map; }
}
