#include <thread>
#include <vector>

#include "support/checks.hpp"

namespace test::executor_cases {
namespace {

using strida::cpu::instruction_set;

TEST_CASE("executor: options") {
  CHECK(executor({.threads = 3}).threads() == 3);
  CHECK(executor({.instructions = instruction_set::baseline}).instructions() ==
        instruction_set::baseline);
  instruction_set widest = instruction_set::baseline;
  for (const auto set : {instruction_set::avx2, instruction_set::avx512}) {
    if (strida::cpu::supports(set)) {
      widest = set;
    } else {
      check_error([&] { executor({.instructions = set}); }, {"a set that this processor has"});
    }
  }
  CHECK(executor().instructions() == widest);
  check_error([] { executor({.threads = -1}); }, {"executor", "threads", "got -1"});
  check_error([] { executor({.instructions = instruction_set{9}}); },
              {"best, baseline, avx2, avx512"});
}

#if STRIDA_CPU_AVX
TEST_CASE("executor: it finds the instruction sets that the compiler's own test finds") {
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  const bool quick_gathers = __builtin_cpu_is("intel") && __builtin_cpu_supports("avx512bf16");
  CHECK(strida::cpu::supports(instruction_set::avx2) == avx2);
  CHECK(strida::cpu::supports(instruction_set::avx512) == avx512);
  CHECK(strida::detail::STRIDA_CPU::this_processor().has_quick_gathers == quick_gathers);
}
#endif

TEST_CASE("executor: a user's parallel_for runs one image on every thread") {
  int most_workers = 0;
  executor ex({.threads = 4, .parallel_for = [&](int count, const std::function<void(int)>& body) {
                 most_workers = std::max(most_workers, count);
                 std::vector<std::jthread> threads;
                 threads.reserve(count);
                 for (int i = 0; i < count; ++i) threads.emplace_back(body, i);
               }});
  const placed<float, 4> image(ex, array({1, 3, 200, 200}, 2));
  const placed<float, 4> grid(ex, array({1, 200, 200, 2}));
  most_workers = 0;
  const auto out = strida::eval(ex, strida::grid_sample(image.view, grid.view));
  CHECK(most_workers == 4);
  CHECK(std::count(out.data(), out.data() + out.size(), 2.0F) == out.size());
}

TEST_CASE("executor: the workspace is kept until it is released") {
  executor ex;
  const placed<float, 4> image(ex, array({2, 16, 40, 40}, 1));
  const placed<float, 4> grid(ex, array({2, 30, 30, 2}));
  const placed<float, 4> out(ex, blank({2, 16, 30, 30}));
  const auto run = [&] {
    strida::assign(ex, out.view, strida::grid_sample(image.view + 1, grid.view));
  };
  run();
  CHECK(ex.workspace_capacity() > 0);
  ex.release_workspace();
  CHECK(ex.workspace_capacity() == 0);
  run();
  check_close(out.read(), array({2, 16, 30, 30}, 2));
}

TEST_CASE("executor: outputs large enough to be streamed, at an odd address" * large()) {
  for_each_executor([](executor& ex) {
    const index side = 2401;
    std::vector<float> from(side * side);
    for (std::size_t i = 0; i < from.size(); ++i) from[i] = static_cast<float>(i % 1009);
    std::vector<float> to(from.size() + 2, -1);
    const auto x = strida::make_view(from.data(), {side, side});
    const auto y = strida::make_view(to.data() + 1, {side, side});
    const auto count_wrong = [&](const auto& expected) {
      index wrong = to.front() != -1 || to.back() != -1;
      for (index i = 0; i < side * side; ++i)
        wrong += std::abs(y.data()[i] - expected(i / side, i % side)) > 1e-3;
      return wrong;
    };
    strida::assign(ex, y, x * 2);
    CHECK(count_wrong([&](index i, index j) { return 2 * x(i, j); }) == 0);
    strida::assign(ex, y, x.permute({1, 0}));
    CHECK(count_wrong([&](index i, index j) { return x(j, i); }) == 0);
    // Stretching one row downwards repeats it.
    strida::assign(
        ex, y.reshape({1, 1, side, side}),
        strida::upsample_bicubic2d(x.select(0, 0).reshape({1, 1, 1, side}), {{side, side}}));
    CHECK(count_wrong([&](index, index j) { return x(0, j); }) == 0);
  });
}

}  // namespace
}  // namespace test::executor_cases
