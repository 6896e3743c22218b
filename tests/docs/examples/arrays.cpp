// Views, tensors and the types of their elements.

#include <algorithm>
#include <strida/interop/iterators.hpp>
#include <vector>

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "view") {
  //! [view]
  float data[] = {1, 2, 3, 4, 5, 6};
  const view<float, 2> matrix = make_view(data, {2, 3});
  CHECK(matrix(1, 0) == 4);
  CHECK(printed(matrix.permute({1, 0})) == "[[1, 4], [2, 5], [3, 6]]");

  matrix.select(1, 2)(0) = 30;  // The last column is the same memory.
  CHECK(data[2] == 30);
  //! [view]
}

TEST_CASE_FIXTURE(example, "make_view") {
  //! [make_view]
  std::vector<float> data = {1, 2, 3, 4, 5, 6};
  CHECK(printed(make_view(data, {2, 3})) == "[[1, 2, 3], [4, 5, 6]]");

  // Strides count elements. These read the same memory column by column.
  CHECK(printed(make_view(data.data(), {2, 3}, {1, 2})) == "[[1, 3, 5], [2, 4, 6]]");
  //! [make_view]
}

TEST_CASE_FIXTURE(example, "tensor") {
  //! [tensor]
  tensor<float, 2> owner = eval(ex, full({2, 2}, 7));
  owner(0, 1) = 8;
  const view<float, 2> borrowed = owner.view();

  const auto heir = std::move(owner);  // The memory stays where it is.
  CHECK(heir.data() == borrowed.data());
  CHECK(printed(heir) == "[[7, 8], [7, 7]]");
  //! [tensor]
}

TEST_CASE_FIXTURE(example, "empty") {
  //! [empty]
  auto out = empty<float>(ex, {2, 2});  // uninitialised
  assign(ex, out, 7);
  CHECK(printed(out) == "[[7, 7], [7, 7]]");
  //! [empty]
}

TEST_CASE_FIXTURE(example, "empty_pinned") {
  //! [empty_pinned]
  auto on_device = empty<float>(ex, {2});
  auto on_host = empty_pinned<float>(ex, {2});
  assign(ex, on_device, 7);
  copy_into(ex, on_host, on_device);
  ex.synchronize();  // A GPU has only queued the copy.
  CHECK(printed(on_host) == "[7, 7]");
  //! [empty_pinned]
}

TEST_CASE_FIXTURE(example, "dims") {
  //! [dims]
  dims<2> shape = {2, 3};
  shape[0] = 4;
  const auto array = empty<float>(ex, shape);
  CHECK(array.size() == 12);
  CHECK(array.strides() == dims<2>{3, 1});
  //! [dims]
}

TEST_CASE_FIXTURE(example, "to_string") {
  //! [to_string]
  const auto image = empty<float>(ex, {3, 48, 64});
  CHECK(to_string(image.shape()) == "(3, 48, 64)");
  //! [to_string]
}

TEST_CASE_FIXTURE(example, "max_rank") {
  //! [max_rank]
  const dims<max_rank> longest = {1, 1, 1, 1, 1, 1, 2, 3};
  CHECK(empty<float>(ex, longest).size() == 6);
  //! [max_rank]
}

TEST_CASE_FIXTURE(example, "host_space") {
  //! [host_space]
  float data[] = {1, 2};
  const view<float, 1, host_space> x = make_view<host_space>(data, {2});  // the default space
  CHECK(x(1) == 2);
  //! [host_space]
}

TEST_CASE_FIXTURE(example, "half") {
  //! [half]
  const half third = 1.0F / 3;  // rounded to 11 bits
  CHECK(static_cast<float>(third) == 1365.0F / 4096);
  CHECK(half(1).bits() == 0x3C00);
  //! [half]
}

TEST_CASE_FIXTURE(example, "bfloat16") {
  //! [bfloat16]
  const bfloat16 third = 1.0F / 3;  // rounded to 8 bits
  CHECK(static_cast<float>(third) == 171.0F / 512);
  CHECK(bfloat16(1).bits() == 0x3F80);  // the upper half of the float
  //! [bfloat16]
}

TEST_CASE_FIXTURE(example, "elements") {
  //! [elements]
  float data[] = {5, 1, /**/ 3, 2, /**/ 4, 0};
  const auto matrix = make_view(data, {3, 2});
  const auto column = elements(matrix.select(1, 0));
  std::sort(column.begin(), column.end());  // in place, on a stride of 2
  CHECK(printed(matrix) == "[[3, 1], [4, 2], [5, 0]]");
  //! [elements]
}

}  // namespace
}  // namespace examples
