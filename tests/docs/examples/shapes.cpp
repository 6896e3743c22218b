// Generators, and the functions that rearrange elements.

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "full") {
  //! [full]
  CHECK(printed(eval(ex, full({2, 2}, 7))) == "[[7, 7], [7, 7]]");
  //! [full]
}

TEST_CASE_FIXTURE(example, "arange") {
  //! [arange]
  CHECK(printed(eval(ex, arange(4))) == "[0, 1, 2, 3]");
  CHECK(printed(eval(ex, arange(1, 2, 0.25))) == "[1, 1.25, 1.5, 1.75]");
  //! [arange]
}

TEST_CASE_FIXTURE(example, "linspace") {
  //! [linspace]
  CHECK(printed(eval(ex, linspace(1, 2, 5))) == "[1, 1.25, 1.5, 1.75, 2]");
  //! [linspace]
}

TEST_CASE_FIXTURE(example, "slice") {
  //! [slice]
  float data[] = {10, 11, 12, 13, 14};
  const auto x = make_view(data, {5});
  CHECK(printed(eval(ex, slice(x, 0, 1, 3))) == "[11, 12]");
  CHECK(printed(eval(ex, slice(x, 0, 0, 5, 2))) == "[10, 12, 14]");
  //! [slice]
}

TEST_CASE_FIXTURE(example, "select") {
  //! [select]
  float data[] = {1, 2, 3, 4, 5, 6};
  const auto x = make_view(data, {2, 3});
  CHECK(printed(eval(ex, select(x, 0, 1))) == "[4, 5, 6]");  // a row
  CHECK(printed(eval(ex, select(x, 1, 2))) == "[3, 6]");     // a column
  //! [select]
}

TEST_CASE_FIXTURE(example, "permute") {
  //! [permute]
  float data[] = {1, 2, 3, 4, 5, 6};
  const auto x = make_view(data, {2, 3});
  CHECK(printed(eval(ex, permute(x, {1, 0}))) == "[[1, 4], [2, 5], [3, 6]]");
  //! [permute]
}

TEST_CASE_FIXTURE(example, "flip") {
  //! [flip]
  float data[] = {1, 2, 3, 4, 5, 6};
  const auto x = make_view(data, {2, 3});
  CHECK(printed(eval(ex, flip(x, 1))) == "[[3, 2, 1], [6, 5, 4]]");
  //! [flip]
}

TEST_CASE_FIXTURE(example, "broadcast") {
  //! [broadcast]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, broadcast(x, {2, 3}))) == "[[1, 2, 3], [1, 2, 3]]");
  //! [broadcast]
}

TEST_CASE_FIXTURE(example, "reshape") {
  //! [reshape]
  float data[] = {1, 2, 3, 4, 5, 6};
  const auto x = make_view(data, {2, 3});
  CHECK(printed(eval(ex, reshape(x, {-1, 2}))) == "[[1, 2], [3, 4], [5, 6]]");
  //! [reshape]
}

TEST_CASE_FIXTURE(example, "unsqueeze") {
  //! [unsqueeze]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, unsqueeze(x, 0))) == "[[1, 2, 3]]");
  CHECK(printed(eval(ex, unsqueeze(x, 1))) == "[[1], [2], [3]]");
  //! [unsqueeze]
}

TEST_CASE_FIXTURE(example, "squeeze") {
  //! [squeeze]
  float data[] = {1, 2, 3};
  CHECK(printed(eval(ex, squeeze(make_view(data, {3, 1}), 1))) == "[1, 2, 3]");
  //! [squeeze]
}

TEST_CASE_FIXTURE(example, "moveaxis") {
  //! [moveaxis]
  float data[] = {1, 2, 3, 4, 5, 6};
  const auto pixels = make_view(data, {1, 2, 3});  // (H, W, C)
  CHECK(printed(eval(ex, moveaxis(pixels, -1, 0))) == "[[[1, 4]], [[2, 5]], [[3, 6]]]");
  //! [moveaxis]
}

TEST_CASE_FIXTURE(example, "concat") {
  //! [concat]
  float first[] = {1, 2}, second[] = {3, 4, 5};
  CHECK(printed(eval(ex, concat(0, make_view(first, {2}), make_view(second, {3})))) ==
        "[1, 2, 3, 4, 5]");
  //! [concat]
}

TEST_CASE_FIXTURE(example, "stack") {
  //! [stack]
  float xs[] = {1, 2, 3}, ys[] = {4, 5, 6};
  const auto points = stack(1, make_view(xs, {3}), make_view(ys, {3}));
  CHECK(printed(eval(ex, points)) == "[[1, 4], [2, 5], [3, 6]]");
  //! [stack]
}

TEST_CASE_FIXTURE(example, "unstack") {
  //! [unstack]
  float data[] = {1, 2, 3, 4, 5, 6};
  const auto x = make_view(data, {2, 3});
  const auto columns = unstack(x, 1);
  CHECK(columns.size() == 3);
  CHECK(printed(eval(ex, columns[2])) == "[3, 6]");
  //! [unstack]
}

TEST_CASE_FIXTURE(example, "gather") {
  //! [gather]
  float data[] = {1, 2, 3, 4, 5, 6};
  const auto x = make_view(data, {2, 3});
  int places[] = {2, 0, 1, -1};
  CHECK(printed(eval(ex, gather(x, 1, make_view(places, {2, 2})))) == "[[3, 1], [5, 0]]");
  //! [gather]
}

TEST_CASE_FIXTURE(example, "pad") {
  //! [pad]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, pad(x, {1}, {2}, 9))) == "[9, 1, 2, 3, 9, 9]");
  //! [pad]
}

TEST_CASE_FIXTURE(example, "pad_mode") {
  //! [pad_mode]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, pad(x, {2}, {1}, pad_mode::replicate))) == "[1, 1, 1, 2, 3, 3]");
  CHECK(printed(eval(ex, pad(x, {2}, {1}, pad_mode::reflect))) == "[3, 2, 1, 2, 3, 2]");
  //! [pad_mode]
}

TEST_CASE_FIXTURE(example, "broadcast_arrays") {
  //! [broadcast_arrays]
  float ys[] = {10, 20}, xs[] = {1, 2, 3};
  const auto both = broadcast_arrays(make_view(ys, {2, 1}), make_view(xs, {3}));
  CHECK(printed(eval(ex, std::get<0>(both))) == "[[10, 10, 10], [20, 20, 20]]");
  CHECK(printed(eval(ex, std::get<1>(both))) == "[[1, 2, 3], [1, 2, 3]]");
  //! [broadcast_arrays]
}

TEST_CASE_FIXTURE(example, "sliding_windows") {
  //! [sliding_windows]
  float data[] = {1, 2, 3, 4};
  const auto x = make_view(data, {4});
  const auto pairs = sliding_windows(x, 0, 2);
  CHECK(printed(eval(ex, pairs)) == "[[1, 2], [2, 3], [3, 4]]");
  CHECK(printed(eval(ex, mean(pairs, 1))) == "[1.5, 2.5, 3.5]");  // a moving average
  //! [sliding_windows]
}

TEST_CASE_FIXTURE(example, "roll") {
  //! [roll]
  float data[] = {1, 2, 3, 4};
  const auto x = make_view(data, {4});
  CHECK(printed(eval(ex, roll(x, 1, 0))) == "[4, 1, 2, 3]");
  //! [roll]
}

TEST_CASE_FIXTURE(example, "repeat") {
  //! [repeat]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, repeat(x, 2, 0))) == "[1, 1, 2, 2, 3, 3]");

  int counts[] = {2, 0, 1};  // The length then depends on the data, so this runs at once.
  CHECK(printed(repeat(ex, x, make_view(counts, {3}), 0)) == "[1, 1, 3]");
  //! [repeat]
}

TEST_CASE_FIXTURE(example, "tile") {
  //! [tile]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, tile(x, 2, 0))) == "[1, 2, 3, 1, 2, 3]");
  //! [tile]
}

TEST_CASE_FIXTURE(example, "diff") {
  //! [diff]
  float data[] = {1, 4, 9, 16};
  const auto x = make_view(data, {4});
  CHECK(printed(eval(ex, diff(x))) == "[3, 5, 7]");
  //! [diff]
}

}  // namespace
}  // namespace examples
