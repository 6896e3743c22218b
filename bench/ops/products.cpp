#include "harness.hpp"

namespace bench::product_cases {
namespace {

template <class T>
void deform(trial& state, executor& ex, dims<4> shape, bool backward) {
  shape = fit(shape);
  describe(state, shape);
  const auto x = random<T>(ex, shape);
  const auto offset = random<float, 4>(ex, {shape[0], 18, shape[2], shape[3]}, -2, 2);
  const auto mask = random<float, 4>(ex, {shape[0], 9, shape[2], shape[3]});
  const auto w = random<T, 4>(ex, {shape[1], shape[1], 3, 3});
  auto dx = random<T>(ex, shape), y = random<T>(ex, shape), dw = random<T>(ex, w.shape());
  auto d_offset = random<float>(ex, offset.shape()), d_mask = random<float>(ex, mask.shape());
  measure(state, ex, bytes_of(x, offset, mask, w, y),
          strida::deform_conv2d(with_grad(x, dx), with_grad(offset, d_offset),
                                with_grad(mask, d_mask), with_grad(w, dw), {.padding = 1}),
          y, backward);
}

template <class T>
void multiply(trial& state, executor& ex, dims<3> sizes, bool backward) {
  sizes = fit(sizes);
  describe(state, sizes);
  const auto a = random<T, 2>(ex, {sizes[0], sizes[1]}), b = random<T, 2>(ex, {sizes[1], sizes[2]});
  auto da = random<T>(ex, a.shape()), db = random<T>(ex, b.shape()),
       y = random<T, 2>(ex, {sizes[0], sizes[2]});
  measure(state, ex, bytes_of(a, b, y), strida::matmul(with_grad(a, da), with_grad(b, db)), y,
          backward);
}

const bool registered = [] {
  for (const dims<4> shape :
       {dims<4>{on_gpu ? 4 : 1, 256, 50, 84}, {on_gpu ? 4 : 1, 64, 128, 128}}) {
    add_types("deform_conv/C" + std::to_string(shape[1]), {.in_half = true},
              [=]<class T>(T, trial& state, executor& ex, bool backward) {
                deform<T>(state, ex, shape, backward);
              });
  }
  for (const dims<3> sizes : {dims<3>{384000, 10, 64}, {100, 32, 25600}}) {
    add_types(sizes[0] > sizes[2] ? "matmul/pillars" : "matmul/masks", {},
              [=]<class T>(T, trial& state, executor& ex, bool backward) {
                multiply<T>(state, ex, sizes, backward);
              });
  }
  return true;
}();

}  // namespace
}  // namespace bench::product_cases
