#define EIGEN_USE_THREADS
#include <memory>
#include <unsupported/Eigen/CXX11/Tensor>

#include "problems.hpp"

namespace bench {
namespace {

template <class... Extents>
auto tensor(float* data, Extents... extents) {
  using type = Eigen::Tensor<float, sizeof...(Extents), Eigen::RowMajor>;
  return Eigen::TensorMap<type, Eigen::Aligned64>(
      data, Eigen::array<Eigen::Index, sizeof...(Extents)>{extents...});
}

template <Eigen::Index Value>
using fixed = Eigen::type2index<Value>;

// Extents that are known when compiling select Eigen's fast broadcasts and reductions.
void run(problem job, const operands& x, const Eigen::ThreadPoolDevice& device) {
  const Eigen::Index n = x.side;
  const auto a = tensor(x.a, n, n);
  const auto b = tensor(x.b, n, n);
  const Eigen::IndexList<fixed<1>> inner;
  const Eigen::IndexList<fixed<0>> outer;
  switch (job) {
    case problem::gated:
      tensor(x.out, n, n).device(device) = a * b + tensor(x.c, n, n).sigmoid();
      break;
    case problem::normalise_nchw: {
      Eigen::IndexList<Eigen::Index, fixed<1>, Eigen::Index> repeats;
      repeats.set(0, x.images());
      repeats.set(2, x.pixels);
      const auto each = [&](float* data) { return tensor(data, 1, x.channels, 1); };
      tensor(x.out, x.images(), x.channels, x.pixels).device(device) =
          (tensor(x.a, x.images(), x.channels, x.pixels) - each(x.b).broadcast(repeats)) *
          each(x.c).broadcast(repeats);
      break;
    }
    case problem::normalise_nhwc: {
      const Eigen::Index rows = x.images() * x.pixels;
      Eigen::IndexList<Eigen::Index, fixed<1>> repeats;
      repeats.set(0, rows);
      tensor(x.out, rows, x.channels).device(device) =
          (tensor(x.a, rows, x.channels) - tensor(x.b, 1, x.channels).broadcast(repeats)) *
          tensor(x.c, 1, x.channels).broadcast(repeats);
      break;
    }
    case problem::sliced: {
      const Eigen::array<Eigen::Index, 2> first{0, margin};
      const Eigen::array<Eigen::Index, 2> size{n, n - 2 * margin};
      tensor(x.out, n, size[1]).device(device) = a.slice(first, size) + b.slice(first, size);
      break;
    }
    case problem::transposed:
      tensor(x.out, n, n).device(device) = a + b.shuffle(Eigen::array<int, 2>{1, 0});
      break;
    case problem::sum_inner:
      tensor(x.out, n).device(device) = a.sum(inner);
      break;
    case problem::sum_outer:
      tensor(x.out, n).device(device) = a.sum(outer);
      break;
    case problem::max_inner:
      tensor(x.out, n).device(device) = a.maximum(inner);
      break;
    case problem::max_outer:
      tensor(x.out, n).device(device) = a.maximum(outer);
      break;
    case problem::sum_all:
      tensor(x.out).device(device) = a.sum();
      break;
  }
}

}  // namespace

std::function<void()> with_eigen(problem job, const operands& x, int threads) {
  const auto pool = std::make_shared<Eigen::ThreadPool>(threads);
  return [=] { run(job, x, Eigen::ThreadPoolDevice(pool.get(), threads)); };
}

}  // namespace bench
