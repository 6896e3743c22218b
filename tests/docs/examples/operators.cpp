// C++'s operators on expressions.

#include <cstdint>
#include <sstream>

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "operator+") {
  //! [operator+]
  float column[] = {10, 20}, row[] = {1, 2, 3};
  const auto table = make_view(column, {2, 1}) + make_view(row, {3});  // They broadcast.
  CHECK(printed(eval(ex, table)) == "[[11, 12, 13], [21, 22, 23]]");
  //! [operator+]
}

TEST_CASE_FIXTURE(example, "operator-") {
  //! [operator-]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, 10 - x)) == "[9, 8, 7]");
  CHECK(printed(eval(ex, -x)) == "[-1, -2, -3]");
  //! [operator-]
}

TEST_CASE_FIXTURE(example, "operator*") {
  //! [operator*]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, x * x)) == "[1, 4, 9]");
  //! [operator*]
}

TEST_CASE_FIXTURE(example, "operator/") {
  //! [operator/]
  int data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, x / 2)) == "[0.5, 1, 1.5]");  // Integers give floats.
  //! [operator/]
}

TEST_CASE_FIXTURE(example, "operator%") {
  //! [operator%]
  int data[] = {7, -7};
  const auto x = make_view(data, {2});
  CHECK(printed(eval(ex, x % 3)) == "[1, 2]");  // with the divisor's sign
  //! [operator%]
}

TEST_CASE_FIXTURE(example, "operator==") {
  //! [operator==]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, x == 2)) == "[0, 1, 0]");
  //! [operator==]
}

TEST_CASE_FIXTURE(example, "operator!=") {
  //! [operator!=]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, x != 2)) == "[1, 0, 1]");
  //! [operator!=]
}

TEST_CASE_FIXTURE(example, "operator<") {
  //! [operator<]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, x < 2)) == "[1, 0, 0]");
  //! [operator<]
}

TEST_CASE_FIXTURE(example, "operator<=") {
  //! [operator<=]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, x <= 2)) == "[1, 1, 0]");
  //! [operator<=]
}

TEST_CASE_FIXTURE(example, "operator>") {
  //! [operator>]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, x > 2)) == "[0, 0, 1]");
  //! [operator>]
}

TEST_CASE_FIXTURE(example, "operator>=") {
  //! [operator>=]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, x >= 2)) == "[0, 1, 1]");
  //! [operator>=]
}

TEST_CASE_FIXTURE(example, "operator&&") {
  //! [operator&&]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, x > 1 && x < 3)) == "[0, 1, 0]");
  //! [operator&&]
}

TEST_CASE_FIXTURE(example, "operator||") {
  //! [operator||]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, x < 2 || x > 2)) == "[1, 0, 1]");
  //! [operator||]
}

TEST_CASE_FIXTURE(example, "operator!") {
  //! [operator!]
  bool data[] = {true, false};
  CHECK(printed(eval(ex, !make_view(data, {2}))) == "[0, 1]");
  //! [operator!]
}

TEST_CASE_FIXTURE(example, "operator&") {
  //! [operator&]
  int data[] = {0b110, 0b101};
  const auto x = make_view(data, {2});
  CHECK(printed(eval(ex, x & 0b011)) == "[2, 1]");
  //! [operator&]
}

TEST_CASE_FIXTURE(example, "operator|") {
  //! [operator|]
  int data[] = {0b100, 0b001};
  const auto x = make_view(data, {2});
  CHECK(printed(eval(ex, x | 0b011)) == "[7, 3]");
  //! [operator|]
}

TEST_CASE_FIXTURE(example, "operator^") {
  //! [operator^]
  int data[] = {0b110, 0b011};
  const auto x = make_view(data, {2});
  CHECK(printed(eval(ex, x ^ 0b011)) == "[5, 0]");
  //! [operator^]
}

TEST_CASE_FIXTURE(example, "operator~") {
  //! [operator~]
  std::uint8_t data[] = {0, 15, 255};
  CHECK(printed(eval(ex, ~make_view(data, {3}))) == "[255, 240, 0]");
  //! [operator~]
}

TEST_CASE_FIXTURE(example, "operator<<") {
  //! [operator<<]
  int data[] = {1, 3};
  const auto x = make_view(data, {2});
  CHECK(printed(eval(ex, x << 2)) == "[4, 12]");

  std::ostringstream text;  // On a stream, it prints.
  text << x.shape() << ' ' << x;
  CHECK(text.str() == "(2) [1, 3]");
  //! [operator<<]
}

TEST_CASE_FIXTURE(example, "operator>>") {
  //! [operator>>]
  int data[] = {12, -7};
  const auto x = make_view(data, {2});
  CHECK(printed(eval(ex, x >> 1)) == "[6, -4]");
  //! [operator>>]
}

}  // namespace
}  // namespace examples
