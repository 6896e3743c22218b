#pragma once

#include <cstddef>

#include "runtime/backend.hpp"

namespace strida::runtime {

/// What a binding lends a GPU's executor. It gives blocks aligned to 256 bytes, and keeps them
/// until the call's kernels are queued.
class device_memory {
 public:
  virtual ~device_memory() = default;

  detail::gpu::allocator<vendor> allocator() {
    return {[](void* self, std::size_t bytes) {
              return detail::buffer{static_cast<device_memory*>(self)->take(bytes), [](void*) {}};
            },
            this};
  }

 private:
  virtual void* take(std::size_t bytes) = 0;
};

}  // namespace strida::runtime
