#include <algorithm>
#include <cstring>

#include "support/checks.hpp"

namespace test {
namespace {

TEST_CASE_TEMPLATE("upsample_bicubic2d: the required case of 2.5 GB a tensor", T, float,
                   strida::half) {
  executor ex;
  auto input = strida::empty<T>(ex, {10, 10, 786432, 8});
  auto output = strida::empty<T>(ex, input.shape());
  T pattern[251];
  for (int i = 0; i < 251; ++i) pattern[i] = i;
  for (index i = 0; i < input.size(); ++i) input.data()[i] = pattern[i % 251];
  const strida::upsample_bicubic2d_options same_size{{786432, 8}, true};
  const auto differences = [&] {
    return std::memcmp(input.data(), output.data(), input.size() * sizeof(T));
  };
  strida::assign(ex, output, strida::upsample_bicubic2d(input, same_size));
  CHECK(differences() == 0);
  strida::assign(ex, output, -1);
  strida::backward(ex, strida::upsample_bicubic2d(strida::with_grad(input, output), same_size),
                   input);
  CHECK(differences() == 0);
}

TEST_CASE("upsample_bicubic2d: 2.5 GB a tensor, with the rows halved and the columns doubled") {
  constexpr index planes = 100, rows = 786432;
  executor ex;
  auto input = strida::empty<float>(ex, {10, 10, rows, 8});
  auto output = strida::empty<float>(ex, {10, 10, rows / 2, 16});
  // Every weight is a short binary fraction, so a slope down the rows is followed exactly.
  const auto plane = strida::reshape(strida::arange<float>(planes), {10, 10, 1, 1});
  for (index row = 0; row < planes * rows; ++row) {
    const index value = row % 64 + row / rows;
    std::fill_n(input.data() + 8 * row, 8, static_cast<float>(value));
  }
  strida::assign(ex, output, strida::upsample_bicubic2d(input, {{rows / 2, 16}}));
  for (const index p : {0, 55, 99}) {
    for (const index row : {index{5}, rows / 2 - 3})
      CHECK(output(p / 10, p % 10, row, 9) == static_cast<double>(2 * row % 64 + p) + 0.5);
  }
  strida::assign(ex, output, plane);
  // The values are not read, so one element stands in for them.
  const float unread = 0;
  const auto marked =
      strida::with_grad(strida::make_view(&unread, {1}).broadcast(input.shape()), input);
  strida::backward(ex, strida::upsample_bicubic2d(marked, {{rows / 2, 16}}), output);
  for (const index p : {0, 55, 99})
    CHECK(input(p / 10, p % 10, rows - 5, 4) == static_cast<double>(p));
}

}  // namespace
}  // namespace test
