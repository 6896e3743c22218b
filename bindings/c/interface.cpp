// The functions of <strida/c.h>.

#include <cstdio>
#include <cstring>
#include <exception>
#include <new>

#include "c/handles.hpp"
#include "c/parameters.hpp"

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

// Of fixed size, so that reporting a failure cannot fail. It has room for every operator's name.
thread_local char message[4096];

strida_status failure(strida_status status, const char* text) {
  std::snprintf(message, sizeof message, "%s", text);
  return status;
}

template <class Work>
strida_status guarded(const Work& work) noexcept {
  try {
    work();
    return STRIDA_OK;
  } catch (const c_short_output& refusal) {
    return failure(STRIDA_OUTPUT_TOO_SHORT, refusal.what());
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
template <class Member, class... More>
auto run(const char* function, Member member, strida_executor* executor, const char* name,
         const strida_argument* arguments, std::size_t count, const More&... more) {
  strida_executor& on = given(function, "executor", executor);
  const std::string_view called = &given(function, "name", name);
  return (on.*member)(called, {&given(function, "arguments", arguments), count}, more...);
}

template <class Number>
strida_argument holding(const char* name, strida_kind kind, Number number) {
  strida_argument made{name, kind, nullptr, 0};
  std::memcpy(reinterpret_cast<char*>(&made) + c_number_offset, &number, sizeof number);
  return made;
}

/// Sets a caller's pointer and count to a list of the library's.
template <class Item>
void show(const char* function, const char* argument, std::span<const Item> list,
          const Item** first, std::size_t* count) {
  std::size_t& size = given(function, "count", count);
  given(function, argument, first) = list.data();
  size = list.size();
}

}  // namespace
}  // namespace strida::c

using namespace strida::c;

extern "C" {

const char* strida_message() { return message; }

// The extra step expands the numbers before they are quoted.
#define STRIDA_QUOTED(major, minor, patch) #major "." #minor "." #patch
#define STRIDA_DOTTED(...) STRIDA_QUOTED(__VA_ARGS__)

const char* strida_version() {
  return STRIDA_DOTTED(STRIDA_VERSION_MAJOR, STRIDA_VERSION_MINOR, STRIDA_VERSION_PATCH);
}

int strida_version_number() { return STRIDA_VERSION; }

strida_argument strida_arg_tensor(const char* name, const DLTensor* tensor) {
  return {name, STRIDA_TENSOR, tensor, 0};
}

strida_argument strida_arg_flag(const char* name, int on) {
  return strida_arg_integer(name, on != 0 ? 1 : 0);
}

strida_argument strida_arg_integer(const char* name, int64_t number) {
  return holding(name, STRIDA_INTEGER, number);
}

strida_argument strida_arg_real(const char* name, double number) {
  return holding(name, STRIDA_REAL, number);
}

strida_argument strida_arg_choice(const char* name, const char* choice) {
  return {name, STRIDA_TEXT, choice, 0};
}

strida_argument strida_arg_integers(const char* name, const int64_t* numbers, size_t count) {
  return {name, STRIDA_INTEGERS, numbers, count};
}

strida_argument strida_arg_reals(const char* name, const double* numbers, size_t count) {
  return {name, STRIDA_REALS, numbers, count};
}

strida_argument strida_arg_map(const strida_map* map) { return {nullptr, STRIDA_MAP, map, 0}; }

strida_argument strida_arg_inverse_map(const strida_map* map) {
  return {nullptr, STRIDA_INVERSE_MAP, map, 0};
}

strida_argument strida_arg_out(const char* name, const DLTensor* tensor) {
  return {name, STRIDA_OUT, tensor, 0};
}

strida_argument strida_arg_new_out(const char* name, DLManagedTensor** tensor) {
  return {name, STRIDA_NEW_OUT, tensor, 0};
}

strida_argument strida_arg_length(const char* name, int64_t* length) {
  return {name, STRIDA_LENGTH, length, 0};
}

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

strida_status strida_result_shape(strida_executor* executor, const char* name,
                                  const strida_argument* arguments, size_t count,
                                  const char* result, strida_shape* shape) {
  return guarded([&] {
    strida_shape& found = given("result_shape", "shape", shape);
    found = run("result_shape", &strida_executor::result_shape, executor, name, arguments, count,
                &given("result_shape", "result", result));
  });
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
    given("map_result", "result", result) =
        given("map_result", "map", map).result(&given("map_result", "name", name));
  });
}

strida_status strida_operators(const char* const** names, size_t* count) {
  return guarded([&] {
    show("operators", "names", std::span(strida::runtime::c::operator_names()), names, count);
  });
}

strida_status strida_operator_parameters(const char* name, const strida_parameter** parameters,
                                         size_t* count) {
  return guarded([&] {
    const auto found =
        strida::runtime::c::parameters_of(&given("operator_parameters", "name", name));
    show("operator_parameters", "parameters", found, parameters, count);
  });
}

void strida_free_executor(strida_executor* executor) { delete executor; }
void strida_free_map(strida_map* map) { delete map; }
}
