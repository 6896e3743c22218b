#include "trial.hpp"

#include <benchmark/benchmark.h>

namespace bench {

bool trial::next_round() { return state.KeepRunning(); }
void trial::record_seconds(double seconds) { state.SetIterationTime(seconds); }
void trial::set_items_per_round(std::int64_t items) {
  state.SetItemsProcessed(state.iterations() * items);
}
void trial::set_counter(const char* name, double value) { state.counters[name] = value; }
void trial::set_label(const std::string& label) { state.SetLabel(label); }

void register_trial(const std::string& name, int rounds, const std::function<void(trial&)>& run) {
  const auto body = [run](benchmark::State& state) {
    trial current{state};
    run(current);
  };
  benchmark::RegisterBenchmark(name.c_str(), body)
      ->UseManualTime()
      ->Iterations(rounds)
      ->Unit(benchmark::kMillisecond);
}

}  // namespace bench
