// The best values, sorts and searches.

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "topk") {
  //! [topk]
  //! [values_and_indices]
  float data[] = {30, 10, 40, 20};
  const auto x = make_view(data, {4});
  const values_and_indices best = topk(ex, x, 2);
  CHECK(printed(best.values) == "[40, 30]");
  CHECK(printed(best.indices) == "[2, 0]");
  //! [values_and_indices]
  //! [topk]
}

TEST_CASE_FIXTURE(example, "topk_options") {
  //! [topk_options]
  float data[] = {1, 5, 3, 4, 2, 6};
  const auto x = make_view(data, {2, 3});
  const topk_options options = {.axis = 0, .largest = false};  // the least of each column
  CHECK(printed(topk(ex, x, 1, options).values) == "[[1, 2, 3]]");
  //! [topk_options]
}

TEST_CASE_FIXTURE(example, "sort") {
  //! [sort]
  //! [sort_options]
  float data[] = {30, 10, 40, 20};
  const auto x = make_view(data, {4});
  CHECK(printed(eval(ex, sort(x))) == "[10, 20, 30, 40]");
  CHECK(printed(eval(ex, sort(x, 0, sort_options{.descending = true}))) == "[40, 30, 20, 10]");
  //! [sort_options]
  //! [sort]
}

TEST_CASE_FIXTURE(example, "argsort") {
  //! [argsort]
  float data[] = {30, 10, 30, 20};
  const auto x = make_view(data, {4});
  CHECK(printed(eval(ex, argsort(x))) == "[1, 3, 0, 2]");  // Equal values keep their order.
  //! [argsort]
}

TEST_CASE_FIXTURE(example, "searchsorted") {
  //! [searchsorted]
  //! [search_side]
  float rising[] = {10, 20, 20, 30}, wanted[] = {5, 20, 25};
  const auto edges = make_view(rising, {4}), values = make_view(wanted, {3});
  CHECK(printed(eval(ex, searchsorted(edges, values))) == "[0, 1, 3]");
  CHECK(printed(eval(ex, searchsorted(edges, values, search_side::right))) == "[0, 3, 3]");
  //! [search_side]
  //! [searchsorted]
}

TEST_CASE_FIXTURE(example, "isin") {
  //! [isin]
  int labels[] = {3, 7, 1, 3}, vehicles[] = {7, 3};
  CHECK(printed(eval(ex, isin(make_view(labels, {4}), make_view(vehicles, {2})))) ==
        "[1, 1, 0, 1]");
  //! [isin]
}

}  // namespace
}  // namespace examples
