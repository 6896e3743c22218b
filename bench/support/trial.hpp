#pragma once

// Google Benchmark, behind a header that does not include it: hipcc 5.2 crashes on the std::map in
// benchmark.h, so trial.cpp is compiled as host code.

#include <cstdint>
#include <functional>
#include <string>

namespace benchmark {
class State;
}

namespace bench {

struct trial {
  benchmark::State& state;

  bool next_round();
  void record_seconds(double seconds);
  void set_items_per_round(std::int64_t items);
  void set_counter(const char* name, double value);
  void set_label(const std::string& label);
};

/// `family` is what --list prints beside the name.
void register_trial(const std::string& name, const std::string& family, int rounds,
                    const std::function<void(trial&)>& run);

/// The program defines this, and main calls it once.
void register_trials();

}  // namespace bench
