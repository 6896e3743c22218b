#include "trial.hpp"

#include <benchmark/benchmark.h>

#include <cstdio>
#include <exception>
#include <string_view>

namespace bench {
namespace {

std::string listing;

}  // namespace

bool trial::next_round() { return state.KeepRunning(); }
void trial::record_seconds(double seconds) { state.SetIterationTime(seconds); }
void trial::set_items_per_round(std::int64_t items) {
  state.SetItemsProcessed(state.iterations() * items);
}
void trial::set_counter(const char* name, double value) { state.counters[name] = value; }
void trial::set_label(const std::string& label) { state.SetLabel(label); }

void register_trial(const std::string& name, const std::string& family, int rounds,
                    const std::function<void(trial&)>& run) {
  listing += name + " " + family + "\n";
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

int main(int argc, char** argv) try {
  bench::register_trials();
  if (argc == 2 && argv[1] == std::string_view("--list"))
    return std::fputs(bench::listing.c_str(), stdout) < 0;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
