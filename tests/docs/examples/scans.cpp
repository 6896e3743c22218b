// Running totals and selections.

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "cumsum") {
  //! [cumsum]
  float data[] = {1, 2, 3, 4};
  const auto x = make_view(data, {4});
  CHECK(printed(eval(ex, cumsum(x, 0))) == "[1, 3, 6, 10]");
  //! [cumsum]
}

TEST_CASE_FIXTURE(example, "cumprod") {
  //! [cumprod]
  float data[] = {1, 2, 3, 4};
  const auto x = make_view(data, {4});
  CHECK(printed(eval(ex, cumprod(x, 0))) == "[1, 2, 6, 24]");
  //! [cumprod]
}

TEST_CASE_FIXTURE(example, "nonzero") {
  //! [nonzero]
  float data[] = {0, 7, 0, 8, 0, 0};
  const auto x = make_view(data, {2, 3});
  CHECK(printed(nonzero(ex, x)) == "[[0, 1], [1, 0]]");
  // lazy, of a fixed size
  CHECK(printed(eval(ex, nonzero(x, 3))) == "[[0, 1], [1, 0], [-1, -1]]");
  //! [nonzero]
}

TEST_CASE_FIXTURE(example, "compress") {
  //! [compress]
  float data[] = {5, -1, 7, -2};
  const auto x = make_view(data, {4});
  CHECK(printed(compress(ex, x > 0, x)) == "[5, 7]");
  CHECK(printed(eval(ex, compress(x > 0, x, 3))) == "[5, 7, 0]");  // lazy, of a fixed size
  //! [compress]
}

TEST_CASE_FIXTURE(example, "unique") {
  //! [unique]
  float data[] = {30, 10, 30, 20};
  const auto x = make_view(data, {4});
  CHECK(printed(unique(ex, x)) == "[10, 20, 30]");
  //! [unique]
}

TEST_CASE_FIXTURE(example, "unique_all") {
  //! [unique_all]
  //! [unique_results]
  float data[] = {30, 10, 30, 20};
  const auto x = make_view(data, {4});
  const unique_results found = unique_all(ex, x);
  CHECK(printed(found.values) == "[10, 20, 30]");
  CHECK(printed(found.indices) == "[1, 3, 0]");
  CHECK(printed(found.inverse_indices) == "[2, 0, 2, 1]");
  CHECK(printed(found.counts) == "[1, 1, 2]");
  //! [unique_results]
  //! [unique_all]
}

}  // namespace
}  // namespace examples
