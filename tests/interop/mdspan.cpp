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

TEST_CASE("example: from_mdspan") {
  using namespace strida;
  //! [from_mdspan]
  float data[] = {1, 2, 3, 4, 5, 6};
  const cuda::std::mdspan span(data, 2, 3);  // or std::mdspan, or Kokkos's
  const auto matrix = from_mdspan(span);
  CHECK(matrix.shape() == dims<2>{2, 3});
  CHECK(matrix(1, 0) == 4);
  //! [from_mdspan]
}
