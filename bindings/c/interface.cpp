// The functions of <strida/c.h>.

#include <cstdio>
#include <exception>

#include "c/call.hpp"

struct strida_executor {
  strida::runtime::executor ex;
};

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
  if (pointer == nullptr) runtime::fail(function, argument, "a pointer", "null");
  return *pointer;
}

const runtime::record& record_named(const char* function, const char* name) {
  const std::string_view wanted = &given(function, "name", name);
  if (const runtime::record* const found = runtime::find_record(wanted)) return *found;
  runtime::fail(function, "name", "an operator's", wanted);
}

call call_of(const char* function, strida_executor* executor, const char* name,
             const strida_argument* arguments, std::size_t count) {
  return {given(function, "executor", executor).ex,
          record_named(function, name),
          {&given(function, "arguments", arguments), count}};
}

}  // namespace
}  // namespace strida::c

using namespace strida::c;

extern "C" {

const char* strida_message() { return message; }

strida_status strida_make_cpu_executor(int threads, strida_executor** executor) {
  return guarded([&] {
    strida_executor*& made = given("make_cpu_executor", "executor", executor);
    made = new strida_executor{strida::runtime::executor({.threads = threads})};
  });
}

strida_status strida_forward(strida_executor* executor, const char* name,
                             const strida_argument* arguments, size_t count) {
  return guarded([&] { call_of("forward", executor, name, arguments, count).forward(); });
}

strida_status strida_backward(strida_executor* executor, const char* name,
                              const strida_argument* arguments, size_t count) {
  return guarded([&] { call_of("backward", executor, name, arguments, count).backward(); });
}

strida_status strida_make_map(strida_executor* executor, const char* name,
                              const strida_argument* arguments, size_t count, strida_map** map) {
  return guarded([&] {
    strida_map*& made = given("make_map", "map", map);
    call making = call_of("make_map", executor, name, arguments, count);
    for (const strida_argument& each : std::span(arguments, count)) {
      if (each.kind == STRIDA_OUT || each.kind == STRIDA_NEW_OUT)
        strida::runtime::fail("make_map", each.name, "no outputs", "one");
    }
    made = new strida_map{record_named("make_map", name), making.forward()};
  });
}

strida_status strida_map_result(const strida_map* map, const char* name, DLTensor* result) {
  return guarded([&] {
    const DLTensor* const found =
        given("map_result", "map", map).find(&given("map_result", "name", name));
    if (found == nullptr)
      strida::runtime::fail(map->maker.name, "name", "one of its results", name);
    given("map_result", "result", result) = *found;
  });
}

void strida_free_executor(strida_executor* executor) { delete executor; }
void strida_free_map(strida_map* map) { delete map; }
}
