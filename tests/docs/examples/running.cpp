// Running expressions, their gradients and their errors.

#include <string>

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "assign") {
  //! [assign]
  float data[] = {1, 2, 3}, result[6];
  const auto x = make_view(data, {3});
  const auto out = make_view(result, {2, 3});
  assign(ex, out, x * 2);  // The row is broadcast.
  CHECK(printed(out) == "[[2, 4, 6], [2, 4, 6]]");
  //! [assign]
}

TEST_CASE_FIXTURE(example, "eval") {
  //! [eval]
  float data[] = {1, 2, 3};
  const auto doubled = make_view(data, {3}) * 2;  // Nothing has been computed yet.
  data[0] = 10;
  CHECK(printed(eval(ex, doubled)) == "[20, 4, 6]");
  //! [eval]
}

TEST_CASE_FIXTURE(example, "item") {
  //! [item]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  const float total = item(ex, sum(x));
  CHECK(total == 6);
  //! [item]
}

TEST_CASE_FIXTURE(example, "share") {
  //! [share]
  float data[] = {4, 9};
  const auto x = make_view(data, {2});
  const auto root = share(sqrt(x));  // computed once, though it is used twice
  CHECK(printed(eval(ex, root + root)) == "[4, 6]");
  //! [share]
}

TEST_CASE_FIXTURE(example, "copy_to") {
  //! [copy_to]
  float data[] = {1, 2, 3};
  const auto copy = copy_to(ex, make_view(data, {3}));  // in the executor's memory
  data[0] = 10;
  CHECK(printed(copy) == "[1, 2, 3]");
  //! [copy_to]
}

TEST_CASE_FIXTURE(example, "copy_to_host") {
  //! [copy_to_host]
  auto result = empty<float>(ex, {2});
  assign(ex, result, 7);
  const auto fetched = copy_to_host(ex, result);  // It waits for the assignment.
  CHECK(fetched(1) == 7);
  //! [copy_to_host]
}

TEST_CASE_FIXTURE(example, "copy_into") {
  //! [copy_into]
  float frame[] = {1, 2, 3};
  auto input = empty<float>(ex, {3});  // allocated once, and filled for each frame
  copy_into(ex, input, make_view(frame, {3}));
  CHECK(printed(input) == "[1, 2, 3]");
  //! [copy_into]
}

TEST_CASE_FIXTURE(example, "aliasing") {
  //! [aliasing]
  float data[] = {1, 0, 2, 0};
  const auto x = make_view(data, {4});
  const auto even = x.slice(0, 0, 4, 2), odd = x.slice(0, 1, 4, 2);
  CHECK_THROWS_AS(assign(ex, odd, even * 10), error);  // Their address ranges overlap.
  assign(ex, odd, even * 10, aliasing::assume_disjoint);
  CHECK(printed(x) == "[1, 10, 2, 20]");
  //! [aliasing]
}

TEST_CASE_FIXTURE(example, "explain") {
  //! [explain]
  //! [explanation]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  const explanation fused = explain(sum(x * 2));
  CHECK(fused.passes == 1);
  CHECK(fused.workspace_bytes == 0);

  // A shared value is stored by a pass of its own.
  CHECK(explain(sum(share(x * 2))).passes == 2);
  //! [explanation]
  //! [explain]
}

TEST_CASE_FIXTURE(example, "explain_backward") {
  //! [explain_backward]
  float data[] = {1, 2, 3}, gradient[3];
  const auto x = with_grad(make_view(data, {3}), make_view(gradient, {3}));
  CHECK(explain_backward(square(x)).passes == 1);
  //! [explain_backward]
}

TEST_CASE_FIXTURE(example, "with_grad") {
  //! [with_grad]
  float data[] = {1, 2, 3}, gradient[3];
  const auto d_x = make_view(gradient, {3});
  const auto x = with_grad(make_view(data, {3}), d_x);
  backward(ex, square(x));
  CHECK(printed(d_x) == "[2, 4, 6]");
  //! [with_grad]
}

TEST_CASE_FIXTURE(example, "detach") {
  //! [detach]
  float data[] = {1, 2, 3}, gradient[3];
  const auto d_x = make_view(gradient, {3});
  const auto x = with_grad(make_view(data, {3}), d_x);
  backward(ex, x * detach(x));  // The second factor counts as a constant.
  CHECK(printed(d_x) == "[1, 2, 3]");
  //! [detach]
}

TEST_CASE_FIXTURE(example, "backward") {
  //! [backward]
  float data[] = {1, 2, 3}, gradient[3], upstream[] = {1, 0, 10};
  const auto d_x = make_view(gradient, {3});
  const auto x = with_grad(make_view(data, {3}), d_x);
  backward(ex, square(x), make_view(upstream, {3}));
  CHECK(printed(d_x) == "[2, 0, 60]");
  //! [backward]
}

TEST_CASE_FIXTURE(example, "value_and_grad") {
  //! [value_and_grad]
  float data[] = {1, 2, 3}, gradient[3], loss = 0;
  const auto d_x = make_view(gradient, {3});
  const auto x = with_grad(make_view(data, {3}), d_x);
  value_and_grad(ex, make_view(loss), sum(square(x)));
  CHECK(loss == 14);
  CHECK(printed(d_x) == "[2, 4, 6]");
  //! [value_and_grad]
}

TEST_CASE_FIXTURE(example, "gradient_mode") {
  //! [gradient_mode]
  float data[] = {1, 2, 3}, gradient[] = {100, 100, 100};
  const auto x = make_view(data, {3}), d_x = make_view(gradient, {3});
  for (const auto mode : {gradient_mode::overwrite, gradient_mode::accumulate})
    backward(ex, square(with_grad(x, d_x, mode)));
  CHECK(printed(d_x) == "[4, 8, 12]");  // 2 x, twice
  //! [gradient_mode]
}

TEST_CASE_FIXTURE(example, "accumulate") {
  //! [accumulate]
  float data[] = {1, 2, 3}, gradient[] = {100, 100, 100};
  const auto d_x = make_view(gradient, {3});
  backward(ex, square(with_grad(make_view(data, {3}), d_x, accumulate)));
  CHECK(printed(d_x) == "[102, 104, 106]");
  //! [accumulate]
}

TEST_CASE_FIXTURE(example, "error") {
  //! [error]
  auto out = empty<float>(ex, {2});
  const auto too_long = empty<float>(ex, {3});
  std::string message;
  try {
    assign(ex, out, too_long);
  } catch (const error& failure) {
    message = failure.what();
  }
  CHECK(message == "strida::assign: out: expected shape (3), got (2)");
  //! [error]
}

TEST_CASE_FIXTURE(example, "status") {
  //! [status]
  //! [try_call]
  auto out = empty<float>(ex, {2});
  CHECK(try_call([&] { assign(ex, out, 7); }).ok());

  const auto too_long = empty<float>(ex, {3});
  const status outcome = try_call([&] { assign(ex, out, too_long); });
  CHECK(!outcome.ok());
  CHECK(std::string(outcome.message()) == "strida::assign: out: expected shape (3), got (2)");
  //! [try_call]
  //! [status]
}

}  // namespace
}  // namespace examples
