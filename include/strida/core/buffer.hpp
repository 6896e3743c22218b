#pragma once

#include <cstddef>
#include <new>
#include <utility>

namespace strida::detail {

/// Owns one allocation in any space, and knows how to free it.
class buffer {
 public:
  using deleter = void (*)(void*);

  buffer() = default;
  buffer(void* data, deleter free) : data_(data), free_(free) {}
  buffer(buffer&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), free_(other.free_) {}
  buffer& operator=(buffer&& other) noexcept {
    buffer taken(std::move(other));
    std::swap(data_, taken.data_);
    std::swap(free_, taken.free_);
    return *this;
  }
  ~buffer() {
    if (data_ != nullptr) free_(data_);
  }

  void* data() const { return data_; }

 private:
  void* data_ = nullptr;
  deleter free_ = nullptr;
};

inline constexpr std::size_t cache_line = 64;

inline buffer allocate_host(std::size_t bytes) {
  if (bytes == 0) return {};
  return {::operator new(bytes, std::align_val_t{cache_line}),
          [](void* data) { ::operator delete(data, std::align_val_t{cache_line}); }};
}

}  // namespace strida::detail
