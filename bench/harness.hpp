#pragma once

// Times a call beside a plain copy that moves as many bytes, in alternating rounds, so that a busy
// machine slows both alike. The counter `x_copy` is the median ratio.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include STRIDA_BENCH_BACKEND
#include "trial.hpp"

namespace bench {

template <class T, int Rank>
using tensor = strida::tensor<T, Rank, executor::space>;

/// A tensor whose element number i is value(i).
template <class T, int Rank>
tensor<T, Rank> generate(executor& ex, const strida::dims<Rank>& shape,
                         const std::function<float(std::int64_t)>& value) {
  std::vector<T> host(strida::detail::product(shape));
  for (std::size_t i = 0; i < host.size(); ++i)
    host[i] = static_cast<T>(value(static_cast<std::int64_t>(i)));
  return strida::copy_to(ex, strida::make_view(host.data(), shape));
}

inline float uniform(float low, float high) {
  static std::minstd_rand engine;
  return std::uniform_real_distribution<float>(low, high)(engine);
}

template <class T, int Rank>
tensor<T, Rank> random(executor& ex, const strida::dims<Rank>& shape, float low = 0,
                       float high = 1) {
  std::vector<float> block(65521);
  for (float& value : block) value = uniform(low, high);
  return generate<T>(ex, shape, [&](std::int64_t i) { return block[i % 65521]; });
}

/// Random (N, C, H, W) data in either memory layout.
template <class T>
struct images {
  tensor<T, 4> memory;
  strida::view<T, 4, executor::space> view;

  images(executor& ex, const strida::dims<4>& s, bool nhwc)
      : memory(random<T>(ex, nhwc ? strida::dims<4>{s[0], s[2], s[3], s[1]} : s)),
        view(nhwc ? memory.view().permute({0, 3, 1, 2}) : memory.view()) {}
};

template <class... Arrays>
std::int64_t bytes_of(const Arrays&... arrays) {
  return ((arrays.size() * static_cast<std::int64_t>(sizeof(typename Arrays::value_type))) + ...);
}

/// The least time of a few calls, after one that warms the caches.
inline double seconds_of(executor& ex, const std::function<void()>& call) {
  call();
  ex.synchronize();
  double least = 1e9;
  for (int repeat = 0; repeat < 3; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < calls_per_timing; ++i) call();
    ex.synchronize();
    least = std::min(
        least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() /
                   calls_per_timing);
  }
  return least;
}

/// `bytes` counts every array that `call` reads or writes once, so the copy is half as long.
inline void measure(trial& state, executor& ex, std::int64_t bytes,
                    const std::function<void()>& call) {
  auto from = strida::empty<std::uint8_t>(ex, {bytes / 2});
  auto to = strida::empty<std::uint8_t>(ex, {bytes / 2});
  strida::assign(ex, from, 1);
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

inline void add(const std::string& name, const std::function<void(trial&, executor&)>& run) {
  register_trial(name, [run](trial& state) {
    executor ex;
    run(state, ex);
  });
}

/// Registers run(type, state, executor, backward) for both passes, in float, half and bfloat16. If
/// the backward pass `scatters`, a GPU runs it with atomics too.
template <class Run>
void add_passes(const std::string& name, Run run, bool scatters = false) {
  const auto add_type = [&](auto type, const std::string& type_name) {
    for (const bool backward : {false, true}) {
      add(strida::detail::join(name, "/", type_name, backward ? "/backward" : "/forward"),
          [=](trial& state, executor& ex) { run(type, state, ex, backward); });
    }
    if (has_atomics && scatters) {
      add(name + "/" + type_name + "/backward_atomics", [=](trial& state, executor& ex) {
        use_atomics(ex);
        run(type, state, ex, true);
      });
    }
  };
  add_type(float{}, "float");
  add_type(strida::half{}, "half");
  add_type(strida::bfloat16{}, "bfloat16");
}

}  // namespace bench
