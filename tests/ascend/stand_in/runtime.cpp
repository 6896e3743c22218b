#include "runtime.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <stdexcept>
#include <vector>

namespace stand_in {
namespace {

constexpr int invalid_parameter = 100000;
constexpr int devices = 2;

struct allocation {
  std::size_t bytes;
  std::byte* contents;
};

struct queue {
  int device;
  std::vector<work> steps;
};

struct {
  std::map<const void*, std::shared_ptr<void>> objects;
  std::map<const std::byte*, allocation, std::greater<>> memory;
  std::map<std::string, int> calls;
  std::string message;
  std::string chip = "Ascend910B3";
  const char* failed_call = nullptr;
  int calls_until_failure = 0;
  int refusals = 0;
  int device = -1;
  bool initialised = false;
} state;

std::byte* map_pages(std::size_t bytes, int protection) {
  void* const pages =
      mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(pages != MAP_FAILED, "out of memory");
  return static_cast<std::byte*>(pages);
}

queue& stream_on_this_device(void* stream) {
  queue& found = known(static_cast<queue*>(stream));
  require(found.device == state.device, "the stream belongs to another device");
  return found;
}

/// Runs `effect` even if the call is made to fail.
int despite_failure(const char* function, const work& effect) {
  bool done = false;
  const int status = guarded(function, [&] {
    done = true;
    effect();
  });
  if (!done) effect();
  return status;
}

}  // namespace

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

int guarded(const char* function, const work& body) {
  ++state.calls[function];
  if (state.calls_until_failure > 0 && --state.calls_until_failure == 0) {
    state.failed_call = function;
    state.message = std::string("injected into ") + function;
    return 500000;
  }
  try {
    body();
    return 0;
  } catch (const std::invalid_argument& broken) {
    ++state.refusals;
    state.message = std::string(function) + " refused: " + broken.what();
    return std::string(function).starts_with("aclnn") ? 161002 : invalid_parameter;
  }
}

void adopt(std::shared_ptr<void> object) { state.objects[object.get()].swap(object); }

void require_live(const void* object) {
  require(state.objects.contains(object), "a null or destroyed handle");
}

void release(const void* object) {
  require(state.objects.erase(object) == 1, "a null or destroyed handle");
}

int destroy(const char* function, const void* object) {
  return despite_failure(function, [&] { release(object); });
}

std::byte* reach(const void* device, std::size_t bytes) {
  const auto* const address = static_cast<const std::byte*>(device);
  const auto found = state.memory.lower_bound(address);
  require(found != state.memory.end() && address - found->first + bytes <= found->second.bytes,
          "memory that is not the device's, or has been freed");
  return found->second.contents + (address - found->first);
}

void enqueue(void* stream, work step) {
  stream_on_this_device(stream).steps.push_back(std::move(step));
}

void require_none_of(std::initializer_list<const char*> chips) {
  for (const char* chip : chips)
    require(!(state.chip + " ").starts_with(std::string("Ascend") + chip),
            "no kernel on this chip");
}

}  // namespace stand_in

using namespace stand_in;

int aclInit(const char*) {
  const int status = guarded(__func__, [] {});
  return status != 0 ? status : std::exchange(state.initialised, true) ? 100002 : 0;
}

const char* aclGetRecentErrMsg() { return state.message.empty() ? nullptr : state.message.c_str(); }

const char* aclrtGetSocName() {
  return guarded(__func__, [] {}) == 0 ? state.chip.c_str() : nullptr;
}

int aclrtGetDeviceCount(std::uint32_t* count) {
  return guarded(__func__, [&] { *count = devices; });
}

int aclrtSetDevice(int device) {
  return guarded(__func__, [&] {
    require(state.initialised && device >= 0 && device < devices, "no such device");
    state.device = device;
  });
}

int aclrtGetDevice(int* device) {
  *device = state.device;
  return state.device >= 0 ? 0 : 107002;  // no context
}

int aclrtCreateStream(void** stream) {
  *stream = create(__func__, [] {
    require(state.device >= 0, "no device is set");
    return queue{state.device, {}};
  });
  return *stream != nullptr ? 0 : invalid_parameter;
}

int aclrtSynchronizeStream(void* stream) {
  return despite_failure(__func__, [&] {
    for (const work& step : std::exchange(stream_on_this_device(stream).steps, {})) step();
  });
}

int aclrtDestroyStream(void* stream) {
  return despite_failure(__func__, [&] {
    require(stream_on_this_device(stream).steps.empty(), "the stream has work left");
    release(stream);
  });
}

int aclrtMalloc(void** memory, std::size_t bytes, int policy) {
  return guarded(__func__, [&] {
    require(bytes > 0 && policy == 0 && state.device >= 0, "no bytes, a bad policy, or no device");
    std::byte* const contents = map_pages(bytes, PROT_READ | PROT_WRITE);
    std::memset(contents, 0xff, std::min<std::size_t>(bytes, 1 << 24));  // NaN
    *memory = map_pages(bytes, PROT_NONE);
    state.memory[static_cast<std::byte*>(*memory)] = {bytes, contents};
  });
}

// The addresses stay reserved, so that work which is still queued cannot find other memory there.
int aclrtFree(void* memory) {
  return despite_failure(__func__, [&] {
    const auto found = state.memory.extract(static_cast<std::byte*>(memory));
    require(!found.empty(), "not an allocation");
    munmap(found.mapped().contents, found.mapped().bytes);
  });
}

int aclrtMemcpy(void* to, std::size_t room, const void* from, std::size_t bytes, int kind) {
  return guarded(__func__, [&] {
    require(bytes <= room && (kind == 1 || kind == 2), "too little room, or a bad kind");
    std::memcpy(kind == 1 ? reach(to, room) : to, kind == 2 ? reach(from, bytes) : from, bytes);
  });
}

void stand_in_fail_call(int number) {
  state.calls_until_failure = number;
  state.failed_call = nullptr;
}

const char* stand_in_failed_call() { return state.failed_call; }
int stand_in_live_objects() { return static_cast<int>(state.objects.size() + state.memory.size()); }
int stand_in_refusals() { return state.refusals; }
int stand_in_calls_to(const char* function) { return state.calls[function]; }
void stand_in_set_chip(const char* name) { state.chip = name; }
