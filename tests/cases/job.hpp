#pragma once

// A call of an operator at a real model's size, for the benchmarks and the ten-times table. Large
// arrays are filled where they live. bench/peers/formulas.py makes the same kinds of data.

#include <array>
#include <random>
#include <string>
#include <utility>

#include "problem.hpp"
#include "support/placed.hpp"

namespace test::cases {

inline constexpr bool on_gpu = finds_faults_late;

/// Multiplies the batch of the jobs that would otherwise fit in a GPU's cache.
inline constexpr index batch_scale = on_gpu ? 16 : 1;

/// Every timed size passes through here, so that the emulator can take tiny ones.
constexpr index fit(index extent) { return emulated ? std::min<index>(extent, 4) : extent; }

inline shape fit(shape extents) {
  for (index& extent : extents) extent = fit(extent);
  return extents;
}

/// Numbers for the host, from an engine that is seeded again for each job.
inline std::minstd_rand engine;
inline float uniform(float low, float high) {
  return std::uniform_real_distribution<float>(low, high)(engine);
}

/// Numbers for any thread, each a hash of its index.
struct noise {
  float low = 0;
  float high = 1;
  std::uint64_t seed = engine();

  STRIDA_HOST_DEVICE float operator()(index i) const {
    std::uint64_t bits = (seed << 32U) + static_cast<std::uint64_t>(i);
    for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 29U)) * 0x9e3779b97f4a7c15U;
    return low + (high - low) * static_cast<float>(bits >> 40U) * 0x1p-24F;
  }
};

#if defined(STRIDA_VENDOR)
template <class Body>
__global__ void bench_kernel(index count, Body body) {
  const index i = index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) body(i);
}

template <class Body>
void for_each_element(executor& ex, index count, const Body& body) {
  if (count == 0) return;
  bench_kernel<<<static_cast<unsigned>((count + 255) / 256), 256, 0, ex.stream()>>>(count, body);
  example::gpu::check(STRIDA_VENDOR(GetLastError)());
}
#else
template <class Body>
void for_each_element(executor&, index count, const Body& body) {
  for (index i = 0; i < count; ++i) body(i);
}
#endif

template <class T, class Value>
struct store_each {
  T* data;
  Value value;
  STRIDA_HOST_DEVICE void operator()(index i) const { data[i] = static_cast<T>(value(i)); }
};

/// Lets a job's call keep a map or a tensor, which cannot be copied.
template <class T>
std::shared_ptr<T> shared(T value) {
  return std::make_shared<T>(std::move(value));
}

/// An array of a job, which is made only when the job runs.
struct sample {
  shape extents;
  index element_size;
  std::function<std::shared_ptr<void>(executor&, index count)> make;
  bool channels_last = false;  ///< whether axis 1 is the innermost
  bool has_gradient = false;
  bool is_counted = true;  ///< whether the copy that the job is compared with moves it too

  layout where() const {
    return (channels_last ? layout::channels_last : layout::row_major)(extents);
  }
};

/// A sample in an executor's memory.
struct made_sample : address {
  std::shared_ptr<void> memory;

  made_sample(executor& ex, const sample& of)
      : address{nullptr, of.extents, of.where().strides, of.element_size},
        memory(of.make(ex, of.where().size)) {
    data = memory.get();
  }
};

inline sample differentiable(sample values) {
  values.has_gradient = true;
  return values;
}

inline sample uncounted(sample values) {
  values.is_counted = false;
  return values;
}

/// The element at offset i in memory is value(i).
template <class T = float, class Value>
sample generated(const shape& extents, const Value& value, bool channels_last = false) {
  return {extents, sizeof(T),
          [=](executor& ex, index count) {
            const auto memory = shared(strida::empty<T>(ex, {count}));
            for_each_element(ex, count, store_each<T, Value>{memory->data(), value});
            return std::shared_ptr<void>(memory, memory->data());
          },
          channels_last};
}

template <class T = float>
sample random_values(const shape& extents, float low = 0, float high = 1) {
  return generated<T>(extents, noise{low, high});
}

template <class T = float>
sample images(const shape& extents, bool channels_last) {
  return generated<T>(extents, noise{}, channels_last);
}

inline std::string layout_name(bool nhwc) { return nhwc ? "/NHWC" : "/NCHW"; }

/// Its rows, along the last axis, are made in order on the host.
inline sample table(const shape& extents, const std::function<std::vector<float>(index)>& row) {
  return {extents, sizeof(float), [=](executor& ex, index count) {
            std::vector<float> values;
            for (index number = 0; std::ssize(values) < count; ++number) {
              for (const float value : row(number)) values.push_back(value);
            }
            const auto memory =
                shared(strida::copy_to(ex, strida::make_view(values.data(), {count})));
            return std::shared_ptr<void>(memory, memory->data());
          }};
}

/// The items of a Python tuple, which bench/peers/gpu_peers.py gives to the operator's peer.
template <class... Values>
std::string label_of(const Values&... values) {
  return (strida::detail::join(values, ",") + ...);
}

inline std::string tuple_of(const shape& extents) {
  std::string items;
  for (const index extent : extents) items += label_of(extent);
  return "(" + items + ")";
}

/// How much memory a job must move, and so the length of the copy that it is compared with.
enum class traffic {
  each_array,    ///< every input or its gradient, and every output or its gradient, once
  inputs_again,  ///< backward reads the inputs, beside writing their gradients
  none,          ///< the time does not go to moving memory
};

struct job {
  std::vector<sample> inputs;
  std::vector<sample> outputs;  ///< the first is also the upstream gradient
  runner run;
  std::string label = {};
  traffic moves = traffic::each_array;
  std::array<index, 2> bytes = {};         ///< forward and backward, where `moves` cannot say it
  index items = 0;                         ///< forward, for a rate. Backward counts twice as many
  std::function<double(call&)> work = {};  ///< after a run, if it does not follow the size
};

/// A thousand calls a round, so the milliseconds that are reported read as microseconds a call.
inline job a_thousand_times(job each) {
  each.run = [run = each.run](call& c) {
    for (int i = 0; i < 1000; ++i) run(c);
  };
  each.moves = traffic::none;
  return each;
}

/// The passes and types in which a job is timed. Each is named name/type/pass.
struct variants {
  bool backward = true;
  bool scatters = false;       ///< a GPU also runs the backward pass with atomics
  bool in_half = false;        ///< a GPU also runs it in half, if the case is timed in other types
  const char* type = nullptr;  ///< if given, the job runs once, with this for "/type"
};

inline constexpr variants forward_only{.backward = false};
inline constexpr variants with_atomics{.scatters = true};

/// What a case lists its jobs in. A job that needs a map is made by a function of the executor.
struct jobs {
  struct timed_job {
    std::string name;
    variants in;
    std::function<job(executor&)> make;
  };
  struct scaled_job {
    std::string name;
    const char* grows;
    std::function<job(executor&, index times)> make;
  };
  std::vector<timed_job> timed;
  std::vector<scaled_job> scaled;

  /// Adds a benchmark.
  void time(std::string name, variants in, std::function<job(executor&)> make) {
    timed.push_back({std::move(name), in, std::move(make)});
  }
  void time(std::string name, variants in, const job& ready) {
    time(std::move(name), in, [=](executor&) { return ready; });
  }

  /// Adds a row to the ten-times table, which compares the job at `times` 1 and 10.
  void scale(std::string name, const char* grows, std::function<job(executor&, index times)> make) {
    scaled.push_back({std::move(name), grows, std::move(make)});
  }
  void scale(std::string name, const char* grows, const std::function<job(index times)>& make) {
    scale(std::move(name), grows, [=](executor&, index times) { return make(times); });
  }
};

}  // namespace test::cases
