// Threads are fibers. ucontext makes their stacks, and the compiler's own setjmp switches between
// them, since swapcontext costs a system call. This file is built without sanitizers, which would
// mistake a switch for unwinding.

#include "blocks.hpp"

#include <ucontext.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <stdexcept>
#include <utility>
#include <vector>

namespace emulator {
namespace {

constexpr int max_threads = 1024;
constexpr std::size_t stack_bytes = 320 << 10;

struct resume_point {
  void* registers[5];
};

/// Where `expected` threads wait for each other.
struct meeting {
  int expected = 0;
  int arrived = 0;
  std::uint64_t round = 0;
};

struct pending_copy {
  void* to;
  std::array<std::byte, 16> bytes;
  int group;
};

struct fiber {
  resume_point point{};
  std::vector<char> stack;
  bool finished = true;
  const meeting* waits_at = nullptr;
  std::uint64_t waits_in_round = 0;
  std::uint64_t offered[2] = {};  // to shuffles, by the parity of the round
  std::vector<pending_copy> copies;
  int groups = 0;  // of copies, that it has committed
};

struct block_state {
  std::array<fiber, max_threads> fibers;
  std::array<meeting, max_threads / 32> warps;
  meeting whole;
  resume_point scheduler{};
  const std::function<void(int)>* body = nullptr;
  int lanes = 0;
  int current = -1;
} block;

[[noreturn, gnu::noinline]] void jump_to(resume_point& to) { __builtin_longjmp(to.registers, 1); }

[[gnu::noinline]] void switch_to(resume_point& from, resume_point& to) {
  if (__builtin_setjmp(from.registers) == 0) jump_to(to);
}

void run_fiber() {
  for (;;) {
    (*block.body)(block.current);
    block.fibers[block.current].finished = true;
    switch_to(block.fibers[block.current].point, block.scheduler);
  }
}

// If it could return, it could be a tail call, which would spoil the frame that setjmp has noted.
[[noreturn, gnu::noinline]] void start_fiber(fiber& thread) {
  static ucontext_t context;
  thread.stack.resize(stack_bytes);
  getcontext(&context);
  // Stacks that all began at one offset in a page would share a few sets of the cache.
  const std::size_t stagger = static_cast<std::size_t>(block.current) % 64 * 1088;
  context.uc_stack = {
      .ss_sp = thread.stack.data(), .ss_flags = 0, .ss_size = stack_bytes - stagger};
  makecontext(&context, run_fiber, 0);
  setcontext(&context);
  std::abort();
}

[[gnu::noinline]] void resume(fiber& thread) {
  if (__builtin_setjmp(block.scheduler.registers) != 0) return;
  thread.stack.empty() ? start_fiber(thread) : jump_to(thread.point);
}

fiber& running_thread() {
  if (block.current >= 0) return block.fibers[block.current];
  std::fputs("emulator: a kernel that waits for other threads must declare `cooperative`\n",
             stderr);
  std::abort();
}

void wait_at(meeting& place) {
  fiber& self = running_thread();
  self.waits_at = &place;
  self.waits_in_round = place.round;
  if (++place.arrived == place.expected) {
    place.arrived = 0;
    ++place.round;
  }
  switch_to(self.point, block.scheduler);
}

/// Waits until the whole warp has offered its bits, and returns the slot that holds them.
std::uint64_t offer(std::uint64_t bits) {
  fiber& self = running_thread();
  meeting& warp = block.warps[block.current / block.lanes];
  const std::uint64_t slot = warp.round % 2;
  self.offered[slot] = bits;
  wait_at(warp);
  return slot;
}

}  // namespace

const std::vector<int>& schedule::thread_order(int threads) const {
  static std::map<std::pair<emulator::order, int>, std::vector<int>> known;
  std::vector<int>& turns = known[{order, threads}];
  for (auto turn = std::ssize(turns); turn < threads; ++turn)
    turns.push_back(static_cast<int>(at_turn(turn, threads)));
  return turns;
}

void run_cooperative_block(int lanes, const std::vector<int>& turns,
                           const std::function<void(int)>& body) {
  const auto threads = static_cast<int>(turns.size());
  block.body = &body;
  block.lanes = lanes;
  block.whole = {threads};
  block.warps.fill({lanes});
  for (int turn = 0; turn < threads; ++turn) {
    fiber& thread = block.fibers[turn];
    if (!thread.finished) thread.stack.clear();  // left waiting by a deadlock: start it afresh
    thread.finished = false;
    thread.waits_at = nullptr;
    thread.copies.clear();
    thread.groups = 0;
  }
  for (int left = threads; left > 0;) {
    bool progressed = false;
    for (const int number : turns) {
      fiber& thread = block.fibers[number];
      if (thread.finished ||
          (thread.waits_at != nullptr && thread.waits_at->round == thread.waits_in_round))
        continue;
      block.current = number;
      resume(thread);
      progressed = true;
      left -= thread.finished ? 1 : 0;
    }
    block.current = -1;
    if (!progressed)
      throw std::logic_error("emulator: not every thread reached a barrier or a shuffle");
  }
}

void barrier() { wait_at(block.whole); }

int warp_size() { return block.lanes; }

std::uint64_t ballot(bool vote) {
  const int first = block.current / block.lanes * block.lanes;
  const std::uint64_t slot = offer(vote ? 1 : 0);
  std::uint64_t votes = 0;
  for (int lane = 0; lane < block.lanes; ++lane)
    votes |= block.fibers[first + lane].offered[slot] << lane;
  return votes;
}

std::uint64_t shuffle_xor(std::uint64_t bits, int mask) {
  const std::uint64_t slot = offer(bits);
  // As on the hardware, a lane outside the warp gives the caller its own value back.
  return mask < block.lanes ? block.fibers[block.current ^ mask].offered[slot] : bits;
}

void start_copy(void* to, const void* from) {
  fiber& self = running_thread();
  pending_copy& copy = self.copies.emplace_back(pending_copy{to, {}, self.groups});
  std::memcpy(copy.bytes.data(), from, copy.bytes.size());
  std::memset(to, 0xff, copy.bytes.size());
}

void commit_copies() { ++running_thread().groups; }

void wait_for_copies(int pending_groups) {
  fiber& self = running_thread();
  std::erase_if(self.copies, [&](const pending_copy& copy) {
    const bool arrives = copy.group < self.groups - pending_groups;
    if (arrives) std::memcpy(copy.to, copy.bytes.data(), copy.bytes.size());
    return arrives;
  });
}

}  // namespace emulator
