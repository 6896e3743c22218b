// Times each job of tests/cases beside a plain copy that moves as many bytes, in alternating
// rounds, so that a busy machine slows both alike. The counter `x_copy` is the median ratio.

#include <algorithm>
#include <cstdlib>

#include "staged_job.hpp"
#include "trial.hpp"

namespace bench {
namespace {

/// For a profiler: each job makes its call once, and is not timed.
const bool runs_once = std::getenv("STRIDA_BENCH_ONCE") != nullptr;

/// A copy reads and writes, so it is half as long as `bytes`.
void measure_beside_copy(trial& state, executor& ex, std::int64_t bytes,
                         const std::function<void()>& call) {
  const cases::sample block = cases::random_values<std::uint8_t>({bytes / 2}, 0, 255);
  const cases::made_sample from(ex, block), to(ex, block);
  std::vector<double> ratios;
  while (state.next_round()) {
    const double copy = seconds_of(ex, [&] { plain_copy(ex, to.data, from.data, bytes / 2); });
    const double time = seconds_of(ex, call);
    state.record_seconds(time);
    ratios.push_back(time / copy);
  }
  std::sort(ratios.begin(), ratios.end());
  state.set_counter("x_copy", ratios[ratios.size() / 2]);
  state.set_counter("workspace_MB", static_cast<double>(ex.workspace_capacity()) / 1e6);
}

void measure(trial& state, const cases::jobs::timed_job& timed, bool backward, bool atomics) {
  cases::engine.seed();
  executor ex;
  staged_job staged(ex, timed.make(ex));
  if (atomics) use_atomics(ex);
  const std::function<void()> call = staged.runner(backward);
  if (runs_once || staged.job.moves == cases::traffic::none) {
    while (state.next_round()) runs_once ? call() : state.record_seconds(seconds_of(ex, call));
  } else {
    measure_beside_copy(state, ex, staged.bytes(backward), call);
  }
  ex.synchronize();
  state.set_label(staged.job.label);
  if (staged.job.items > 0) state.set_items_per_round(staged.job.items * (backward ? 2 : 1));
}

void register_passes(const cases::timing& of, const cases::jobs::timed_job& timed) {
  const cases::variants& in = timed.in;
  if (of.type != "float" && (in.type != nullptr || (cases::on_gpu && !in.in_half))) return;
  const auto add = [&](const char* pass, bool backward, bool atomics) {
    // A GPU is not shared, and its seconds_of is already a median.
    register_trial(timed.name + (in.type != nullptr ? in.type : "/" + of.type) + pass, of.family,
                   cases::on_gpu || runs_once ? 1 : 15,
                   [=](trial& state) { measure(state, timed, backward, atomics); });
  };
  add("/forward", false, false);
  if (in.backward) add("/backward", true, false);
  if (in.scatters && cases::on_gpu) add("/backward_atomics", true, true);
}

}  // namespace

void register_trials() {
  for (const cases::timing& of : cases::all<cases::timing>()) {
    cases::jobs listed;
    cases::engine.seed();
    of.list(listed);
    for (const auto& timed : listed.timed) register_passes(of, timed);
  }
}

}  // namespace bench
