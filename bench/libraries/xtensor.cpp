#define XTENSOR_USE_XSIMD
#define XTENSOR_USE_OPENMP
#define XTENSOR_OPENMP_TRESHOLD 4096
#include <array>
#include <xtensor/xadapt.hpp>
#include <xtensor/xnoalias.hpp>
#include <xtensor/xview.hpp>

#include "problems.hpp"

namespace bench {
namespace {

template <class... Extents>
auto tensor(float* data, Extents... extents) {
  const std::array<std::size_t, sizeof...(Extents)> shape{static_cast<std::size_t>(extents)...};
  // NOLINTNEXTLINE(performance-move-const-arg): an lvalue would be kept by reference.
  return xt::adapt(std::move(data), static_cast<std::size_t>((extents * ...)), xt::no_ownership(),
                   shape);
}

template <class Out, class Expression>
void store(Out out, const Expression& expression) {
  xt::noalias(out) = expression;
}

void run(problem job, const operands& x) {
  const std::int64_t n = x.side;
  const auto a = tensor(x.a, n, n);
  const auto b = tensor(x.b, n, n);
  const auto at_once = xt::evaluation_strategy::immediate;
  switch (job) {
    case problem::gated:
      return store(tensor(x.out, n, n), a * b + 1.0F / (1.0F + xt::exp(-tensor(x.c, n, n))));
    case problem::normalise_nchw:
      return store(tensor(x.out, x.images(), x.channels, x.pixels),
                   (tensor(x.a, x.images(), x.channels, x.pixels) - tensor(x.b, 1, x.channels, 1)) *
                       tensor(x.c, 1, x.channels, 1));
    case problem::normalise_nhwc:
      return store(tensor(x.out, x.images() * x.pixels, x.channels),
                   (tensor(x.a, x.images() * x.pixels, x.channels) - tensor(x.b, x.channels)) *
                       tensor(x.c, x.channels));
    case problem::sliced:
      return store(tensor(x.out, n, n - 2 * margin),
                   xt::view(a, xt::all(), xt::range(margin, n - margin)) +
                       xt::view(b, xt::all(), xt::range(margin, n - margin)));
    case problem::transposed:
      return store(tensor(x.out, n, n), a + xt::transpose(b));
    case problem::sum_inner:
      return store(tensor(x.out, n), xt::sum(a, {1}, at_once));
    case problem::sum_outer:
      return store(tensor(x.out, n), xt::sum(a, {0}, at_once));
    case problem::max_inner:
      return store(tensor(x.out, n), xt::amax(a, {1}, at_once));
    case problem::max_outer:
      return store(tensor(x.out, n), xt::amax(a, {0}, at_once));
    case problem::sum_all:
      *x.out = xt::sum(a, at_once)();
  }
}

}  // namespace

std::function<void()> with_xtensor(problem job, const operands& x) {
  return [=] { run(job, x); };
}

}  // namespace bench
