// The emulator is worth only what it catches.

#include <cmath>
#include <stdexcept>

#include "support/checks.hpp"

namespace test {
namespace {

namespace gpu = strida::detail::gpu;
using emulator::runtime;

struct without_barriers : runtime {
  static void barrier() {}
};

template <class Gpu>
bool resizes_ones_to_ones(emulator::order order) {
  const stream queue({32, order});
  gpu::executor<Gpu> ex(queue.handle());
  auto ones = strida::empty<float>(ex, {1, 1, 32, 32});
  strida::assign(ex, ones, 1);
  const auto out =
      strida::copy_to_host(ex, strida::eval(ex, strida::upsample_bicubic2d(ones, {{64, 64}})));
  return std::all_of(out.data(), out.data() + out.size(),
                     [](float x) { return std::abs(x - 1) < 1e-5; });
}

TEST_CASE("emulator: the tiled resize fails once its barriers are removed") {
  for (const auto order :
       {emulator::order::ascending, emulator::order::descending, emulator::order::scrambled}) {
    CHECK(resizes_ones_to_ones<runtime>(order));
    CHECK_FALSE(resizes_ones_to_ones<without_barriers>(order));
  }
}

struct divergent_kernel {
  static constexpr bool cooperative = true;
  void operator()(std::int64_t, int thread) const {
    if (thread != 7) runtime::barrier();
  }
};

struct wide_shuffle_kernel {
  static constexpr bool cooperative = true;
  float* out;
  void operator()(std::int64_t, int thread) const {
    out[thread] = runtime::shuffle_xor(static_cast<float>(thread), 32);
  }
};

TEST_CASE("emulator: launch limits, divergent barriers and the warp's size") {
  float out[gpu::block_threads];
  CHECK_THROWS_AS(runtime::launch(nullptr, 0, 0, wide_shuffle_kernel{out}), std::logic_error);
  CHECK_THROWS_AS(runtime::launch(nullptr, 0, 1 << 24, wide_shuffle_kernel{out}), std::logic_error);
  CHECK_THROWS_AS(runtime::launch(nullptr, 0, 1, divergent_kernel{}), std::logic_error);
  for (const int lanes : {32, 64}) {
    runtime::launch(stream({lanes}).handle(), 0, 1, wide_shuffle_kernel{out});
    CHECK(out[1] == (lanes == 64 ? 33 : 1));
  }
}

TEST_CASE("emulator: a warm call neither allocates, waits nor copies, and restores the device") {
  executor ex({.device = 1});
  const placed<float, 4> x(ex, array({1, 2, 3, 2}));
  const placed<float, 4> dx(ex, array({1, 2, 3, 2}));
  const auto run = [&] {
    strida::backward(ex, strida::grid_sample(strida::with_grad(x.view, dx.view), x.view), 1);
  };
  run();
  const emulator::counters before = emulator::calls;
  run();
  CHECK(emulator::calls == before);
  CHECK(runtime::current_device() == 0);
}

TEST_CASE("out_of_range" * doctest::skip()) {
  executor ex;
  auto memory = strida::empty<float>(ex, {100});
  strida::assign(ex, strida::make_view<executor::space>(memory.data(), {101}), 1);
}

TEST_CASE("emulator: a misaligned packet is caught") {
  executor ex;
  auto memory = strida::empty<float>(ex, {100});
  using shape = gpu::run_shape<std::int32_t, 4, 0>;
  const gpu::device_array<shape, 1> array(strida::detail::operand_of(memory.view()));
  check_error([&] { array.store<float>({1}, 4, gpu::registers<float, 4>{}); }, {"misaligned"});
}

}  // namespace
}  // namespace test
