// Times expressions beside a copy, Eigen's Tensor module and xtensor, in alternating rounds, after
// checking that the three agree.

#include <cmath>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <vector>

#include "cpu_backend.hpp"
#include "problems.hpp"

namespace bench {
namespace {

template <problem Job>
void with_strida(executor& ex, const operands& x) {
  using strida::assign, strida::make_view;
  const std::int64_t n = x.side;
  const auto square = [n](float* data) { return make_view(data, {n, n}); };
  if constexpr (Job == problem::gated) {
    assign(ex, square(x.out), square(x.a) * square(x.b) + sigmoid(square(x.c)));
  } else if constexpr (Job == problem::normalise_nchw) {
    const strida::dims<3> shape{x.images(), x.channels, x.pixels};
    assign(ex, make_view(x.out, shape),
           (make_view(x.a, shape) - make_view(x.b, {x.channels, 1})) *
               make_view(x.c, {x.channels, 1}));
  } else if constexpr (Job == problem::normalise_nhwc) {
    const strida::dims<3> shape{x.images(), x.pixels, x.channels};
    assign(ex, make_view(x.out, shape),
           (make_view(x.a, shape) - make_view(x.b, {x.channels})) * make_view(x.c, {x.channels}));
  } else if constexpr (Job == problem::sliced) {
    assign(ex, make_view(x.out, {n, n - 2 * margin}),
           slice(square(x.a) + square(x.b), 1, margin, n - margin));
  } else if constexpr (Job == problem::transposed) {
    assign(ex, square(x.out), square(x.a) + square(x.b).permute({1, 0}));
  } else if constexpr (Job == problem::sum_inner || Job == problem::sum_outer) {
    assign(ex, make_view(x.out, {n}), sum(square(x.a), Job == problem::sum_inner ? 1 : 0));
  } else if constexpr (Job == problem::max_inner || Job == problem::max_outer) {
    assign(ex, make_view(x.out, {n}), max(square(x.a), Job == problem::max_inner ? 1 : 0));
  } else {
    assign(ex, make_view(x.out, strida::dims<0>{}), sum(square(x.a)));
  }
}

/// The median time of each call, over rounds in which they take turns.
std::vector<double> median_seconds(executor& ex, const std::vector<std::function<void()>>& calls) {
  constexpr int rounds = 9;
  std::vector<std::vector<double>> times(calls.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < calls.size(); ++i) times[i].push_back(seconds_of(ex, calls[i]));
  }
  std::vector<double> medians;
  for (auto& all : times) {
    std::sort(all.begin(), all.end());
    medians.push_back(all[rounds / 2]);
  }
  return medians;
}

/// Numbers from `low` to `high`, in no pattern that a branch could follow.
strida::tensor<float, 2> random(executor& ex, strida::dims<2> shape, float low = 0,
                                float high = 1) {
  static std::minstd_rand engine;
  auto values = strida::empty<float>(ex, shape);
  std::generate_n(values.data(), values.size(),
                  [&] { return std::uniform_real_distribution(low, high)(engine); });
  return values;
}

struct arrays {
  executor ex;
  strida::dims<2> shape;
  strida::tensor<float, 2> out = random(ex, shape), a = random(ex, shape), b = random(ex, shape),
                           c = random(ex, shape, -4, 4);

  operands with_images(std::int64_t channels, std::int64_t pixels) {
    return {out.data(), a.data(), b.data(), c.data(), shape[0], channels, pixels};
  }

  /// The peers add in float, so long sums agree only roughly.
  void check_equal(const std::function<void()>& ours, const std::function<void()>& theirs) {
    strida::assign(ex, out, 0);
    ours();
    const auto expected = strida::eval(ex, out);
    strida::assign(ex, out, 0);
    theirs();
    if (strida::eval(ex, max(abs(out - expected) / (abs(expected) + 1)))() < 1e-3) return;
    throw std::runtime_error("the results differ");
  }
};

template <problem Job>
void large_row(arrays& data, const char* name, int whole_arrays, std::int64_t channels = 64) {
  const operands x = data.with_images(channels, std::int64_t{128} * 128);
  const std::function<void()> ours = [&] { with_strida<Job>(data.ex, x); };
  const auto eigen = with_eigen(Job, x, data.ex.threads());
  const auto xtensor = with_xtensor(Job, x);
  data.check_equal(ours, eigen);
  data.check_equal(ours, xtensor);
  const std::int64_t bytes = whole_arrays * data.a.size() * std::int64_t{sizeof(float)} / 2;
  const auto from = random(data.ex, {bytes / 4, 1});
  auto to = strida::empty<std::uint8_t>(data.ex, {bytes});
  const auto copy = [&] { plain_copy(data.ex, to.data(), from.data(), bytes); };
  const auto t = median_seconds(data.ex, {ours, copy, eigen, xtensor});
  std::printf("| %s | %.2f | %.2f | %.2f | %.1f |\n", name, 1e3 * t[0], t[0] / t[1], t[2] / t[0],
              t[3] / t[0]);
}

template <problem Job>
void small_row(arrays& data, const char* name) {
  constexpr int calls = 10000;
  const operands x = data.with_images(4, 16);
  data.check_equal([&] { with_strida<Job>(data.ex, x); }, [&] { by_hand(Job, x); });
  const auto ours = [&] {
    for (int i = 0; i < calls; ++i) with_strida<Job>(data.ex, x);
  };
  const auto loop = [&] {
    for (int i = 0; i < calls; ++i) by_hand(Job, x);
  };
  const auto t = median_seconds(data.ex, {ours, loop});
  std::printf("| %s | %.0f | %.0f | %.1f |\n", name, 1e9 * t[0] / calls, 1e9 * t[1] / calls,
              t[0] / t[1]);
}

void print_tables() {
  arrays large{executor(), {4096, 4096}};
  std::puts(
      "| 16M floats | ms | × copy | speed-up over Eigen | over xtensor |\n|---|---|---|---|---|");
  large_row<problem::gated>(large, "a * b + sigmoid(c)", 4);
  large_row<problem::normalise_nchw>(large, "normalise, NCHW", 2);
  large_row<problem::normalise_nhwc>(large, "normalise, NHWC, 64 channels", 2);
  large_row<problem::normalise_nhwc>(large, "normalise, NHWC, 3 channels", 2, 3);
  large_row<problem::sliced>(large, "sliced operands", 3);
  large_row<problem::transposed>(large, "a transposed operand", 3);
  large_row<problem::sum_inner>(large, "sum, inner axis", 1);
  large_row<problem::sum_outer>(large, "sum, outer axis", 1);
  large_row<problem::max_inner>(large, "max, inner axis", 1);
  large_row<problem::max_outer>(large, "max, outer axis", 1);

  arrays small{executor(), {8, 8}};
  std::puts("\n| 64 floats | ns | a plain loop, ns | ratio |\n|---|---|---|---|");
  small_row<problem::gated>(small, "a * b + sigmoid(c)");
  small_row<problem::normalise_nchw>(small, "normalise, NCHW");
  small_row<problem::sum_all>(small, "sum");
}

}  // namespace
}  // namespace bench

int main() {
  const strida::status outcome = strida::try_call(bench::print_tables);
  if (!outcome.ok()) std::fprintf(stderr, "error: %s\n", outcome.message());
  return outcome.ok() ? 0 : 1;
}
