#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <strida/gpu/engine/reduce.hpp>
#include <strida/gpu/engine/transfer.hpp>
#include <strida/gpu/primitives/generic.hpp>
#include <utility>
#include <vector>

namespace strida::detail::gpu {

template <class Gpu>
struct executor_options {
  typename Gpu::stream stream = {};  ///< borrowed
  int device = -1;                   ///< -1: the current device
  /// Whether sums keep a fixed order, or may use atomics.
  strida::determinism determinism = strida::determinism::exact;
  /// Lets matrix products round float operands to 10 bits of fraction, where that is faster.
  bool allow_tf32 = false;
};

/// What a framework lends an executor, which then owns nothing and is free to make.
template <class Gpu>
struct loan {
  /// Gives blocks aligned to 256 bytes, also during capture. Each call takes one as its workspace
  /// and drops it while its kernels are queued, so only later work on that stream may reuse it.
  allocator<Gpu> memory;
  /// On the device, and zero but for its `alarm`. Without it, the executor takes a block for its
  /// own faults when a kernel first needs one.
  fault* faults = nullptr;
  volatile int32_t* alarm = nullptr;  ///< the same `alarm`, if there is one
};

template <class Gpu>
class graph;

/// Queues work on a borrowed stream. Use one executor from one thread at a time.
template <class Gpu>
class executor {
 public:
  using space = typename Gpu::space;  ///< the memory that it works on

  /// By default it takes the current device and its default stream. It throws if there is no GPU.
  executor() : executor(executor_options<Gpu>{}) {}
  explicit executor(typename Gpu::stream stream) : executor(executor_options<Gpu>{stream}) {}

  explicit executor(const executor_options<Gpu>& options) : options_(options) {
    check_choice(Gpu::name, "determinism", options.determinism, {"exact", "atomics"});
    const int devices = Gpu::device_count();
    if (options.device < -1 || options.device >= devices) {
      fail(Gpu::name, "device", join("one of the ", devices, " devices, or -1"), options.device);
    }
    if (options.device == -1) options_.device = Gpu::current_device();
    const on_device guard(options_.device);
    make_fault_record();
    Gpu::synchronize(options_.stream);
  }

  /// Not public. The options must be valid, and name the device.
  executor(const executor_options<Gpu>& options, const loan<Gpu>& lent)
      : options_(options), lent_(lent) {}

  /// The number of its device.
  int device() const { return options_.device; }
  /// The stream that its calls go to.
  typename Gpu::stream stream() const { return options_.stream; }
  /// Whether its sums keep a fixed order.
  strida::determinism determinism() const { return options_.determinism; }
  /// Whether its matrix products may round float operands.
  bool allow_tf32() const { return options_.allow_tf32; }

  /// Later calls go to `stream`. They reuse the workspace, so order them after the earlier ones.
  void set_stream(typename Gpu::stream stream) { options_.stream = stream; }

  /// Changes `determinism()` for later calls.
  void set_determinism(strida::determinism level) {
    check_choice(Gpu::name, "determinism", level, {"exact", "atomics"});
    options_.determinism = level;
  }

  /// Changes `allow_tf32()` for later calls.
  void set_allow_tf32(bool allowed) { options_.allow_tf32 = allowed; }

  /// Waits for the stream, and throws the first fault that a kernel has met since the last wait.
  void synchronize() {
    const on_device guard(options_.device);
    if (lent_.alarm == nullptr && faults() != nullptr) return raise_fault();
    make_context(nullptr, false).check_may_wait();
    Gpu::synchronize(options_.stream);
    if (lent_.alarm != nullptr) poll_faults(*this);
  }

  /// Not public, and only for a loan with no `faults`. Waits if any of this executor's kernels
  /// could meet a fault, unless they are being captured.
  friend void settle_faults(executor& ex) {
    if (ex.faults() != nullptr && !Gpu::capturing(ex.options_.stream)) ex.synchronize();
  }

  /// Not public, and only for a loan with an alarm. Throws a fault that has raised the alarm,
  /// unless a graph is being captured. With no fault, it costs one read of host memory.
  friend void poll_faults(executor& ex) {
    if (*ex.lent_.alarm == 0) return;
    const on_device guard(ex.options_.device);
    if (Gpu::capturing(ex.options_.stream)) return;
    Gpu::synchronize_device();  // The kernel may still be writing the record, on another stream.
    *ex.lent_.alarm = 0;
    ex.raise_fault();
  }

  /// The workspace that the `assign`, `backward` and `update_` calls in calls() need. They are
  /// checked as usual, but queue nothing.
  template <class Calls>
  std::size_t workspace_bytes(Calls&& calls) {
    std::size_t most = 0;
    const struct restore {
      std::size_t*& slot;
      std::size_t* value;
      ~restore() { slot = value; }
    } guard{measured_, std::exchange(measured_, &most)};
    std::forward<Calls>(calls)();
    return most;
  }

  /// Later calls use the caller's memory, aligned to 256 bytes, and throw if it is too small. A
  /// null pointer returns to the executor's own.
  void use_workspace(void* memory, std::size_t bytes) {
    if (const auto offset = reinterpret_cast<std::uintptr_t>(memory) % arena::alignment;
        offset != 0) {
      fail(Gpu::name, "workspace", "an address aligned to 256 bytes",
           join("one ", offset, " bytes past that"));
    }
    borrowed_ = memory;
    borrowed_bytes_ = bytes;
  }

  /// The scratch memory kept for later calls, in bytes.
  std::size_t workspace_capacity() const { return capacity_; }

  /// Frees that memory, and also the workspace of any graph that was captured without
  /// `use_workspace`.
  void release_workspace() {
    retired_.clear();
    owned_ = {};
    capacity_ = 0;
    captured_ = false;
  }

 private:
  friend struct detail::executor_access;
  friend class graph<Gpu>;

  class on_device {
   public:
    explicit on_device(int device)
        : previous_(Gpu::current_device()), switches_(previous_ != device) {
      if (switches_) Gpu::set_device(device);
    }
    on_device(const on_device&) = delete;
    ~on_device() {
      // This device was current a moment ago. If it has failed since, its next call says so.
      if (switches_) static_cast<void>(try_call([this] { Gpu::set_device(previous_); }));
    }

   private:
    int previous_;
    bool switches_;
  };

  bool on_loan() const { return lent_.memory.allocate != nullptr; }
  fault* faults() const {
    return lent_.faults != nullptr ? lent_.faults : static_cast<fault*>(faults_.data());
  }

  void make_fault_record() {
    faults_ = lent_.memory(sizeof(fault));
    Gpu::zero(options_.stream, faults_.data(), sizeof(fault));
  }

  context<Gpu> make_context(void* memory, bool measuring) const {
    return {.memory = arena(memory),
            .stream = options_.stream,
            .faults = faults(),
            .determinism = options_.determinism,
            .allow_tf32 = options_.allow_tf32,
            .measuring = measuring,
            .results = lent_.memory,
            .owns_workspace = !on_loan() && borrowed_ == nullptr};
  }

  void raise_fault() {
    const fault found = make_context(nullptr, false).read_back(faults());
    if (found.claimed == 0) return;
    Gpu::zero(options_.stream, &faults()->claimed, sizeof found.claimed);
    Gpu::synchronize(options_.stream);  // The next call may go to another stream.
    found.raise(found.details);
  }

  buffer allocate(std::size_t bytes) {
    const on_device guard(options_.device);
    return make_context(nullptr, false).allocate(bytes);
  }

  buffer allocate_pinned(std::size_t bytes) {
    const on_device guard(options_.device);
    return bytes > 0 ? Gpu::allocate_mapped(bytes) : buffer{};
  }

  /// Measures first, so that a lack of workspace is found before anything is queued.
  template <class Work>
  auto run(Work&& work) {
    const on_device guard(options_.device);
    context<Gpu> dry = make_context(nullptr, true);
    if constexpr (std::is_void_v<decltype(work(dry))>) {
      work(dry);
      if (measured_ != nullptr) return void(*measured_ = std::max(*measured_, dry.memory.used()));
    } else {
      if (measured_ != nullptr)
        fail(Gpu::name, "workspace_bytes", "calls that allocate nothing",
             "one that makes sites or a map");
      work(dry);
    }
    if (dry.reports && faults() == nullptr) make_fault_record();
    const std::size_t bytes = dry.memory.used();
    const buffer lent = on_loan() ? lent_.memory(bytes) : buffer{};
    context<Gpu> real = make_context(on_loan() ? lent.data() : workspace_of(bytes), false);
    return work(real);
  }

  void* workspace_of(std::size_t bytes) {
    if (bytes == 0) return nullptr;
    if (borrowed_ != nullptr) {
      if (bytes > borrowed_bytes_)
        fail(Gpu::name, "workspace", join(bytes, " bytes"), borrowed_bytes_);
      return borrowed_;
    }
    const bool capturing = Gpu::capturing(options_.stream);
    if (bytes > capacity_) {
      if (capturing) {
        fail(Gpu::name, "workspace",
             join(bytes, " bytes before graph capture (run the call once, or use_workspace)"),
             capacity_);
      }
      // A captured graph still points into the old block.
      if (std::exchange(captured_, false)) retired_.push_back(std::move(owned_));
      owned_ = {};
      capacity_ = 0;
      owned_ = Gpu::allocate(bytes);
      capacity_ = bytes;
    }
    captured_ = captured_ || capturing;
    return owned_.data();
  }

  executor_options<Gpu> options_;
  loan<Gpu> lent_;
  buffer faults_;
  buffer owned_;
  std::vector<buffer> retired_;
  std::size_t capacity_ = 0;
  bool captured_ = false;
  void* borrowed_ = nullptr;
  std::size_t borrowed_bytes_ = 0;
  std::size_t* measured_ = nullptr;
};

}  // namespace strida::detail::gpu
