// Every operator in a graph, and on several streams at once. The properties' generators pose the
// calls, and a plain call on the same data gives the bits that are expected.

#include <deque>

#include "properties/judge.hpp"
#include "properties/stage.hpp"
#include "support/checks.hpp"

namespace test::cases::replays {
namespace {

/// Calls use(problem, draw) for a few calls of each operator whose results have a fixed size.
void for_each_problem(const std::function<void(const problem&, draw&)>& use) {
  for (const generator& of : all<generator>()) {
    SUBCASE(of.title()) {
      int used = 0;
      bool has_fixed_size = false;
      for (int seed = 0; seed < 100 && used < (emulated ? 2 : 10); ++seed) {
        CAPTURE(seed);
        random rng(seed);
        draw drawn(rng, intent::ordinary);
        const problem posed = of.make(drawn);
        has_fixed_size = has_fixed_size || !posed.allocates;
        if (posed.allocates || std::ranges::count(posed.outputs[0].extents, 0) > 0) continue;
        use(posed, drawn);
        ++used;
      }
      CHECK((used > 0 || !has_fixed_size));
    }
  }
}

TEST_CASE("replays: a graph writes nothing as it is captured, and then follows its data") {
  for_each_problem([](const problem& posed, draw& drawn) {
    const stream queue;
    executor ex{queue.handle()};
    stage staged(ex, posed, drawn, 1);
    staged.run();
    staged.reset();
    const graph recorded(queue, [&] { staged.queue(); });
    CHECK(staged.is_untouched());
    for (int frame = 0; frame < 2; ++frame) {
      staged.shuffle(drawn.rng);
      staged.reset();
      recorded.replay();
      const arrays replayed = staged.results();
      staged.reset();
      staged.run();
      check_identical(replayed, staged.results());
    }
  });
}

TEST_CASE("replays: executors on two streams share nothing") {
  for_each_problem([](const problem& posed, draw& drawn) {
    const stream queues[2];
    std::deque<executor> executors;
    std::deque<stage> stages;
    std::vector<arrays> alone;
    for (const stream& queue : queues) {
      stage& staged = stages.emplace_back(executors.emplace_back(queue.handle()), posed, drawn, 1);
      staged.shuffle(drawn.rng);
      staged.run();
      alone.push_back(staged.results());
      staged.reset();
    }
    for (stage& staged : stages) staged.queue();
    for (int i = 0; i < 2; ++i) check_identical(stages[i].results(), alone[i]);
  });
}

}  // namespace
}  // namespace test::cases::replays
