#pragma once

// What every Ascend schedule runs with.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <strida/ascend/device_array.hpp>
#include <strida/ascend/device_queue.hpp>
#include <strida/cpu/executor.hpp>
#include <string>
#include <vector>

namespace strida::detail::ascend {

/// Device scratch memory. Blocks are only ever added, so queued work keeps what it was given, and
/// the stream's order makes it safe for the next call to start from the top again.
class arena {
 public:
  /// With `pretends`, it hands out an address that nothing may use.
  arena(device_queue& queue, std::vector<buffer>& blocks, std::vector<size_t>& sizes, bool pretends)
      : queue_(queue), blocks_(blocks), sizes_(sizes), pretends_(pretends) {}

  template <class T>
  T* take(int64_t count) {
    constexpr int64_t alignment = 512;
    constexpr std::uintptr_t nowhere = std::uintptr_t{1} << 62U;
    if (pretends_ || count == 0)
      return reinterpret_cast<T*>(nowhere);  // NOLINT(performance-no-int-to-ptr)
    const auto bytes = static_cast<size_t>(round_up(count * int64_t{sizeof(T)}, alignment));
    for (; block_ < blocks_.size() && used_ + bytes > sizes_[block_]; ++block_) used_ = 0;
    if (block_ == blocks_.size()) {
      const size_t size = std::max(bytes, sizes_.empty() ? size_t{1} << 20U : sizes_.back());
      sizes_.reserve(block_ + 1);
      blocks_.push_back(queue_.allocate(size));
      sizes_.push_back(size);
    }
    return reinterpret_cast<T*>(static_cast<std::byte*>(blocks_[block_].data()) +
                                std::exchange(used_, used_ + bytes));
  }

  arena pretence() const { return {queue_, blocks_, sizes_, true}; }

 private:
  device_queue& queue_;
  std::vector<buffer>& blocks_;
  std::vector<size_t>& sizes_;
  bool pretends_;
  size_t block_ = 0;
  size_t used_ = 0;
};

/// Why CANN cannot do some work. `attempt` catches it.
struct obstacle : error {
  using error::error;
  const char* function = nullptr;  ///< the pointwise one that met it, if any
};

struct context {
  using space = ascend::space;

  device_queue& queue;
  arena memory;
  cpu::executor* host;  // null unless work may go through the host
  bool sets_compile_options;
  bool checking;  // then nothing reaches the device

  const cann& api() const { return queue.api; }

  buffer allocate(size_t bytes) const { return checking ? buffer{} : queue.allocate(bytes); }

  device_array scratch(data_type type, const extents& shape) {
    device_array array(nullptr, type, shape);
    array.data = memory.take<std::byte>(static_cast<int64_t>(array.bytes()));
    return array;
  }

  /// `wanted`, if CANN can write a result of this type and shape straight into it.
  device_array result(data_type type, const extents& shape, const device_array& wanted) {
    const bool suits = wanted.type == type && wanted.shape == shape && !wanted.runs_backwards();
    return suits ? wanted : scratch(type, shape);
  }

  void copy(void* to, const void* from, size_t bytes, copy_kind kind) const {
    if (!checking) queue.copy(to, from, bytes, kind);
  }

  /// Whether these libraries have the operator, and this chip is one that it has a kernel for.
  template <class Operator>
  bool runs(const Operator& op) const {
    return queue.is_among(op.families);
  }

  std::string no_kernel() const { return join("it has no such pass on the ", queue.chip()); }

  /// Throws, unless the executor may run on the host what CANN cannot.
  void require_host(const char* operation, const std::string& cause) const {
    if (host != nullptr) return;
    throw error(join("strida::", operation, ": CANN cannot run this: ", cause,
                     ". To run it through the host, set host_fallback in the executor's options"));
  }
};

/// Rehearses work(context), and queues it unless an obstacle shows. The work holds no trees, since
/// those remember what they have computed.
template <class Work>
std::optional<obstacle> attempt(context& ctx, const Work& work) {
  context rehearsal{ctx.queue, ctx.memory.pretence(), ctx.host, ctx.sets_compile_options, true};
  try {
    work(rehearsal);
  } catch (const obstacle& found) {
    return found;
  }
  if (!ctx.checking) work(ctx);
  return {};
}

}  // namespace strida::detail::ascend
