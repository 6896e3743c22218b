// The reductions.

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "sum") {
  //! [sum]
  float data[] = {1, 2, 3, 4, 5, 6};
  const auto x = make_view(data, {2, 3});
  CHECK(item(ex, sum(x)) == 21);
  CHECK(printed(eval(ex, sum(x, 0))) == "[5, 7, 9]");
  //! [sum]
}

TEST_CASE_FIXTURE(example, "prod") {
  //! [prod]
  float data[] = {1, 2, 3, 4, 5, 6};
  const auto x = make_view(data, {2, 3});
  CHECK(printed(eval(ex, prod(x, 1))) == "[6, 120]");
  //! [prod]
}

TEST_CASE_FIXTURE(example, "mean") {
  //! [mean]
  float data[] = {1, 2, 3, 4, 5, 6};
  const auto x = make_view(data, {2, 3});
  CHECK(printed(eval(ex, mean(x, 1))) == "[2, 5]");
  //! [mean]
}

TEST_CASE_FIXTURE(example, "min") {
  //! [min]
  float data[] = {3, 1, 2, 4, 6, 5};
  const auto x = make_view(data, {2, 3});
  CHECK(printed(eval(ex, min(x, 1))) == "[1, 4]");
  //! [min]
}

TEST_CASE_FIXTURE(example, "max") {
  //! [max]
  float data[] = {3, 1, 2, 4, 6, 5};
  const auto x = make_view(data, {2, 3});
  CHECK(printed(eval(ex, max(x, 1))) == "[3, 6]");
  //! [max]
}

TEST_CASE_FIXTURE(example, "argmin") {
  //! [argmin]
  float data[] = {3, 1, 2, 4, 6, 4};
  const auto x = make_view(data, {2, 3});
  CHECK(printed(eval(ex, argmin(x, 1))) == "[1, 0]");  // the first of equals
  //! [argmin]
}

TEST_CASE_FIXTURE(example, "argmax") {
  //! [argmax]
  float data[] = {3, 1, 2, 4, 6, 6};
  const auto x = make_view(data, {2, 3});
  CHECK(printed(eval(ex, argmax(x, 1))) == "[0, 1]");  // the first of equals
  //! [argmax]
}

TEST_CASE_FIXTURE(example, "var") {
  //! [var]
  float data[] = {2, 4, 4, 4, 5, 5, 7, 9};
  const auto x = make_view(data, {8});
  CHECK(item(ex, var(x)) == 4);
  //! [var]
}

TEST_CASE_FIXTURE(example, "stddev") {
  //! [stddev]
  float data[] = {2, 4, 4, 4, 5, 5, 7, 9};
  const auto x = make_view(data, {8});
  CHECK(item(ex, stddev(x)) == 2);
  //! [stddev]
}

TEST_CASE_FIXTURE(example, "ddof") {
  //! [ddof]
  float data[] = {1, 3};
  const auto x = make_view(data, {2});
  CHECK(item(ex, var(x)) == 1);
  CHECK(item(ex, var(x, ddof{1})) == 2);  // the unbiased estimate
  //! [ddof]
}

TEST_CASE_FIXTURE(example, "vector_norm") {
  //! [vector_norm]
  float data[] = {3, 4, 0, 1, 2, 2};
  const auto x = make_view(data, {2, 3});
  CHECK(printed(eval(ex, vector_norm(x, 1))) == "[5, 3]");
  //! [vector_norm]
}

TEST_CASE_FIXTURE(example, "any") {
  //! [any]
  float data[] = {0, 0, 0, 0, 5, 0};
  const auto x = make_view(data, {2, 3});
  CHECK(printed(eval(ex, any(x, 1))) == "[0, 1]");
  //! [any]
}

TEST_CASE_FIXTURE(example, "all") {
  //! [all]
  float data[] = {1, 2, 3, 4, 0, 6};
  const auto x = make_view(data, {2, 3});
  CHECK(printed(eval(ex, all(x, 1))) == "[1, 0]");
  //! [all]
}

TEST_CASE_FIXTURE(example, "count_nonzero") {
  //! [count_nonzero]
  float data[] = {1, 2, 3, 0, 0, 6};
  const auto x = make_view(data, {2, 3});
  CHECK(printed(eval(ex, count_nonzero(x, 1))) == "[3, 1]");
  //! [count_nonzero]
}

TEST_CASE_FIXTURE(example, "keepdims") {
  //! [keepdims]
  float data[] = {1, 2, 3, 4, 5, 6};
  const auto x = make_view(data, {2, 3});
  CHECK(printed(eval(ex, sum(x, 1, keepdims))) == "[[6], [15]]");  // It broadcasts against x.
  //! [keepdims]
}

}  // namespace
}  // namespace examples
