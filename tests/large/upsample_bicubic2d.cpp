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

}  // namespace
}  // namespace test
