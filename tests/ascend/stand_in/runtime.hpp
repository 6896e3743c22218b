#pragma once

// The stand-in's state: live objects, device memory, streams, and the gate that every call passes.

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "interface.hpp"

namespace stand_in {

using work = std::function<void()>;

/// Refuses the current call, or fails the current synchronisation, unless the rule holds.
void require(bool holds, const char* otherwise);

/// Counts a call, fails it if its turn has come, and turns a broken rule into a status.
int guarded(const char* function, const work& body);

void adopt(std::shared_ptr<void> object);
void require_live(const void* object);

/// The object is gone even if the call fails, since a caller could do nothing more about it.
int destroy(const char* function, const void* object);
void release(const void* object);

template <class Make>
auto* create(const char* function, const Make& make) {
  decltype(make())* made = nullptr;
  guarded(function, [&] {
    const auto object = std::make_shared<decltype(make())>(make());
    made = object.get();
    adopt(object);
  });
  return made;
}

template <class T>
T& known(T* object) {
  require_live(object);
  return *object;
}

/// Where the stand-in keeps `bytes` bytes of device memory. The device's own addresses fault.
std::byte* reach(const void* device, std::size_t bytes);

/// The work runs when the stream is next synchronised.
void enqueue(void* stream, work step);

/// Refuses the call on a chip whose name starts with one of these. The tests' first 910 is a 910A.
void require_none_of(std::initializer_list<const char*> chips);

}  // namespace stand_in
