#pragma once

// Runs a GPU block's threads on the host, one at a time. A thread runs until it must wait for
// others, so one that does not wait where it should reads what they have not yet written.

#include <cstdint>
#include <functional>
#include <vector>

namespace emulator {

enum class order { ascending, descending, scrambled };

struct schedule {
  int lanes = 32;  ///< in a warp
  emulator::order order = order::scrambled;

  /// Which of `count` blocks or threads takes turn number `turn`.
  std::int64_t at_turn(std::int64_t turn, std::int64_t count) const {
    constexpr std::int64_t prime = 2654435761;  // larger than any count, so this is a permutation
    if (order == order::scrambled) return (turn * prime + 11) % count;
    return order == order::ascending ? turn : count - 1 - turn;
  }

  /// The same for every turn of a block's threads.
  const std::vector<int>& thread_order(int threads) const;
};

/// Calls body(thread) for the threads in `turns`, each on a stack of its own. Throws if they
/// deadlock.
void run_cooperative_block(int lanes, const std::vector<int>& turns,
                           const std::function<void(int)>& body);

// For the threads of such a block.
void barrier();
int warp_size();
std::uint64_t ballot(bool vote);
std::uint64_t shuffle_xor(std::uint64_t bits, int mask);

/// The 16 bytes at `to` hold NaN until a wait covers the copy's group.
void start_copy(void* to, const void* from);
void commit_copies();
void wait_for_copies(int pending_groups);

}  // namespace emulator
