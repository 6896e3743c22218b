// On the CPU alone. The threads are the standard library's, which ThreadSanitizer understands.

#include <array>
#include <atomic>
#include <thread>

#include "judge.hpp"
#include "stage.hpp"

namespace test::cases {
namespace {

using strida::cpu::instruction_set;

/// By seed. The best stands in for one that this processor lacks.
constexpr std::array instruction_sets{instruction_set::avx512, instruction_set::avx2,
                                      instruction_set::baseline};

/// Counts, in `divided`, the loops that ran on several threads.
executor with_threads(int threads, instruction_set instructions, std::atomic<int>& divided) {
  return executor(
      {.threads = threads,
       .instructions = strida::cpu::supports(instructions) ? instructions : instruction_set::best,
       .parallel_for = [&](int count, const std::function<void(int)>& body) {
         ++divided;
         std::vector<std::jthread> pool;
         pool.reserve(count);
         for (int i = 0; i < count; ++i) pool.emplace_back(body, i);
       }});
}

TEST_CASE("threads: 1, 2, 3 and 8 give the same bits, with four executors at once") {
  for (const generator& of : all<generator>()) {
    if (of.is_extra) continue;
    SUBCASE(of.title()) {
      int divided_runs = 0;
      for (int seed = 0; seed < std::ssize(instruction_sets); ++seed) {
        CAPTURE(seed);
        random rng(seed);
        draw drawn(rng, intent::large);
        const problem posed = of.make(drawn);
        std::atomic<int> divided = 0;
        std::vector<executor> executors;
        for (const int threads : {1, 2, 3, 8})
          executors.push_back(with_threads(threads, instruction_sets[seed], divided));
        std::vector<stage> stages;
        stages.reserve(executors.size());
        for (executor& ex : executors) stages.emplace_back(ex, posed, drawn, seed);
        divided = 0;  // Copying the inputs does not count.
        {
          std::vector<std::jthread> callers;
          callers.reserve(stages.size());
          for (stage& each : stages) callers.emplace_back([&each] { each.run(); });
        }
        divided_runs += divided;
        const arrays first = stages[0].results();
        for (std::size_t i = 1; i < stages.size(); ++i) check_identical(stages[i].results(), first);
      }
      CHECK_MESSAGE(divided_runs > 0, "the problems are too small to be divided");
    }
  }
}

}  // namespace
}  // namespace test::cases
