#include <strida/interop/mdspan.hpp>

#include <doctest/doctest.h>

// libcu++'s mdspan is the standard's, and also compiles with a C++20 host compiler.
#include <cuda/std/mdspan>

TEST_CASE("mdspan: row-major, column-major and rank 0") {
  using extents = cuda::std::extents<int, 2, cuda::std::dynamic_extent>;
  float memory[6] = {};
  const auto rows = strida::from_mdspan(cuda::std::mdspan<float, extents>(memory, 3));
  CHECK(rows.shape() == strida::dims<2>{2, 3});
  CHECK(&rows(1, 0) == memory + 3);
  const auto columns = strida::from_mdspan(
      cuda::std::mdspan<const float, extents, cuda::std::layout_left>(memory, 3));
  CHECK(&columns(1, 2) == memory + 5);
  CHECK(&columns(0, 1) == memory + 2);
  CHECK(&strida::from_mdspan(cuda::std::mdspan<float, cuda::std::extents<int>>(memory))() ==
        memory);
}
