#pragma once

// Times a call beside a plain copy that moves as many bytes, in alternating rounds, so that a busy
// machine slows both alike. The counter `x_copy` is the median ratio. A case is named
// operator/.../type/pass.

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

#include "inputs.hpp"
#include "trial.hpp"

namespace bench {

/// For a profiler: each case makes its call once, and is not timed.
inline const bool runs_once = std::getenv("STRIDA_BENCH_ONCE") != nullptr;

template <class... Arrays>
int64_t bytes_of(const Arrays&... arrays) {
  return ((arrays.size() * static_cast<int64_t>(sizeof(typename Arrays::value_type))) + ...);
}

/// Labels a case with a Python tuple, which gpu_peers.py gives to the operator's peer.
template <class... Values>
void describe(trial& state, const Values&... values) {
  state.set_label(strida::detail::join(strida::detail::join(values, ",")...));
}

/// For a call whose time does not go to moving memory.
inline void measure(trial& state, executor& ex, const std::function<void()>& call) {
  while (state.next_round()) runs_once ? call() : state.record_seconds(seconds_of(ex, call));
  ex.synchronize();
}

/// `bytes` counts every array that `call` reads or writes once, so the copy is half as long.
inline void measure(trial& state, executor& ex, int64_t bytes, const std::function<void()>& call) {
  if (runs_once) return measure(state, ex, call);
  const auto from = random<std::uint8_t, 1>(ex, {bytes / 2}, 0, 255);
  auto to = strida::empty<std::uint8_t>(ex, from.shape());
  std::vector<double> ratios;
  while (state.next_round()) {
    const double copy = seconds_of(ex, [&] { plain_copy(ex, to.data(), from.data(), to.size()); });
    const double time = seconds_of(ex, call);
    state.record_seconds(time);
    ratios.push_back(time / copy);
  }
  std::sort(ratios.begin(), ratios.end());
  state.set_counter("x_copy", ratios[ratios.size() / 2]);
  state.set_counter("workspace_MB", static_cast<double>(ex.workspace_capacity()) / 1e6);
}

/// One pass of an expression. `out` takes its values, or is the gradient of them.
template <class Expression, class Out>
void measure(trial& state, executor& ex, int64_t bytes, const Expression& expression, Out& out,
             bool backward) {
  measure(state, ex, bytes, [&] {
    backward ? strida::backward(ex, expression, out) : strida::assign(ex, out, expression);
  });
}

inline void add(const std::string& name, const std::function<void(trial&, executor&)>& run) {
  // A GPU is not shared, and its seconds_of is already a median.
  register_trial(name, on_gpu || runs_once ? 1 : 15, [run](trial& state) {
    engine.seed();
    executor ex;
    run(state, ex);
  });
}

struct passes {
  bool scatters = false;  ///< a GPU also runs the backward pass with atomics
  bool in_half = false;   ///< a GPU also runs the case in half
};

/// Registers run(state, executor, backward) for each pass.
inline void add_passes(const std::string& name, passes which,
                       const std::function<void(trial&, executor&, bool)>& run) {
  add(name + "/forward", [=](trial& state, executor& ex) { run(state, ex, false); });
  add(name + "/backward", [=](trial& state, executor& ex) { run(state, ex, true); });
  if (!on_gpu || !which.scatters) return;
  add(name + "/backward_atomics", [=](trial& state, executor& ex) {
    use_atomics(ex);
    run(state, ex, true);
  });
}

/// Registers run(type, state, executor, backward) for each pass, and on the CPU for each type.
template <class Run>
void add_types(const std::string& name, passes which, Run run) {
  add_passes(name + "/float", which, std::bind_front(run, float{}));
  if (!on_gpu || which.in_half)
    add_passes(name + "/half", which, std::bind_front(run, strida::half{}));
  if constexpr (!on_gpu)
    add_passes(name + "/bfloat16", which, std::bind_front(run, strida::bfloat16{}));
}

}  // namespace bench
