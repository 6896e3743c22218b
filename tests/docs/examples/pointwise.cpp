// The pointwise functions.

#include <cmath>
#include <cstdint>
#include <numbers>

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "abs") {
  //! [abs]
  float data[] = {-2, 0, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, abs(x))) == "[2, 0, 3]");
  //! [abs]
}

TEST_CASE_FIXTURE(example, "relu") {
  //! [relu]
  float data[] = {-2, 0, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, relu(x))) == "[0, 0, 3]");
  //! [relu]
}

TEST_CASE_FIXTURE(example, "minimum") {
  //! [minimum]
  float data[] = {1, 5, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, minimum(x, 4))) == "[1, 4, 3]");
  //! [minimum]
}

TEST_CASE_FIXTURE(example, "maximum") {
  //! [maximum]
  float data[] = {1, 5, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, maximum(x, 4))) == "[4, 5, 4]");
  //! [maximum]
}

TEST_CASE_FIXTURE(example, "clamp") {
  //! [clamp]
  float data[] = {-2, 0.5, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, clamp(x, 0, 1))) == "[0, 0.5, 1]");
  //! [clamp]
}

TEST_CASE_FIXTURE(example, "cast") {
  //! [cast]
  float data[] = {-3, 1.5, 2.5, 300};
  const auto x = make_view(data, {4});
  CHECK(printed(eval(ex, cast<std::uint8_t>(x))) == "[0, 2, 2, 255]");  // It rounds and saturates.
  //! [cast]
}

TEST_CASE_FIXTURE(example, "floor") {
  //! [floor]
  float data[] = {-1.5, 0.5, 2};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, floor(x))) == "[-2, 0, 2]");
  //! [floor]
}

TEST_CASE_FIXTURE(example, "ceil") {
  //! [ceil]
  float data[] = {-1.5, 0.5, 2};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, ceil(x))) == "[-1, 1, 2]");
  //! [ceil]
}

TEST_CASE_FIXTURE(example, "round") {
  //! [round]
  float data[] = {0.75, 1.5, 2.5};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, round(x))) == "[1, 2, 2]");
  //! [round]
}

TEST_CASE_FIXTURE(example, "trunc") {
  //! [trunc]
  float data[] = {-1.75, 1.75};
  const auto x = make_view(data, {2});
  CHECK(printed(eval(ex, trunc(x))) == "[-1, 1]");
  //! [trunc]
}

TEST_CASE_FIXTURE(example, "floor_divide") {
  //! [floor_divide]
  int data[] = {7, -7};
  const auto x = make_view(data, {2});
  CHECK(printed(eval(ex, floor_divide(x, 2))) == "[3, -4]");
  //! [floor_divide]
}

TEST_CASE_FIXTURE(example, "softmax") {
  //! [softmax]
  float data[] = {1000, 1000, 1001};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, softmax(x, 0))) == "[0.2119, 0.2119, 0.5761]");  // 1, 1 and e, over 2 + e
  //! [softmax]
}

TEST_CASE_FIXTURE(example, "layer_norm") {
  //! [layer_norm]
  float data[] = {10, 20, 30};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, layer_norm(x))) == "[-1.225, 0, 1.225]");  // the square root of 3 / 2
  //! [layer_norm]
}

TEST_CASE_FIXTURE(example, "where") {
  //! [where]
  float data[] = {-2, 0.5, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, where(x > 0, x, 9))) == "[9, 0.5, 3]");
  //! [where]
}

TEST_CASE_FIXTURE(example, "sqrt") {
  //! [sqrt]
  float data[] = {0, 2, 9};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, sqrt(x))) == "[0, 1.414, 3]");
  //! [sqrt]
}

TEST_CASE_FIXTURE(example, "pow") {
  //! [pow]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, pow(x, 3))) == "[1, 8, 27]");
  //! [pow]
}

TEST_CASE_FIXTURE(example, "exp") {
  //! [exp]
  float data[] = {-1, 0, 1};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, exp(x))) == "[0.3679, 1, 2.718]");
  //! [exp]
}

TEST_CASE_FIXTURE(example, "log") {
  //! [log]
  float data[] = {0, 1, 2};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, log(x))) == "[-inf, 0, 0.6931]");
  //! [log]
}

TEST_CASE_FIXTURE(example, "sigmoid") {
  //! [sigmoid]
  float data[] = {-1, 0, 1};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, sigmoid(x))) == "[0.2689, 0.5, 0.7311]");
  //! [sigmoid]
}

TEST_CASE_FIXTURE(example, "tanh") {
  //! [tanh]
  float data[] = {-1, 0, 20};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, tanh(x))) == "[-0.7616, 0, 1]");
  //! [tanh]
}

TEST_CASE_FIXTURE(example, "sin") {
  //! [sin]
  constexpr float pi = std::numbers::pi_v<float>;
  float data[] = {0, pi / 6, pi / 2};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, sin(x))) == "[0, 0.5, 1]");
  //! [sin]
}

TEST_CASE_FIXTURE(example, "cos") {
  //! [cos]
  constexpr float pi = std::numbers::pi_v<float>;
  float data[] = {0, pi / 3, pi};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, cos(x))) == "[1, 0.5, -1]");
  //! [cos]
}

TEST_CASE_FIXTURE(example, "tan") {
  //! [tan]
  constexpr float pi = std::numbers::pi_v<float>;
  float data[] = {0, pi / 4, pi / 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, tan(x))) == "[0, 1, 1.732]");
  //! [tan]
}

TEST_CASE_FIXTURE(example, "asin") {
  //! [asin]
  float data[] = {0, 0.5, 1};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, asin(x))) == "[0, 0.5236, 1.571]");  // 0, 30 and 90 degrees
  //! [asin]
}

TEST_CASE_FIXTURE(example, "acos") {
  //! [acos]
  float data[] = {1, 0.5, -1};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, acos(x))) == "[0, 1.047, 3.142]");  // 0, 60 and 180 degrees
  //! [acos]
}

TEST_CASE_FIXTURE(example, "atan") {
  //! [atan]
  float data[] = {-1, 0, 1};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, atan(x))) == "[-0.7854, 0, 0.7854]");  // -45, 0 and 45 degrees
  //! [atan]
}

TEST_CASE_FIXTURE(example, "atan2") {
  //! [atan2]
  float ys[] = {1, 1, -1}, xs[] = {1, -1, 0};
  const auto angles = atan2(make_view(ys, {3}), make_view(xs, {3}));
  CHECK(printed(eval(ex, angles)) == "[0.7854, 2.356, -1.571]");  // 45, 135 and -90 degrees
  //! [atan2]
}

TEST_CASE_FIXTURE(example, "square") {
  //! [square]
  float data[] = {-2, 0.5, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, square(x))) == "[4, 0.25, 9]");
  //! [square]
}

TEST_CASE_FIXTURE(example, "reciprocal") {
  //! [reciprocal]
  float data[] = {-2, 0.5, 0};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, reciprocal(x))) == "[-0.5, 2, inf]");
  //! [reciprocal]
}

TEST_CASE_FIXTURE(example, "sign") {
  //! [sign]
  float data[] = {-2, 0, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, sign(x))) == "[-1, 0, 1]");
  //! [sign]
}

TEST_CASE_FIXTURE(example, "copysign") {
  //! [copysign]
  float data[] = {-2, 0.5, 3};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, copysign(5, x))) == "[-5, 5, 5]");
  //! [copysign]
}

TEST_CASE_FIXTURE(example, "nextafter") {
  //! [nextafter]
  float data[] = {1, 16777216};
  const auto x = make_view(data, {2});
  const auto next = eval(ex, nextafter(x, INFINITY));
  CHECK(next(0) == 1 + 0x1p-23F);
  CHECK(next(1) == 16777218);  // From 2^24 on, floats are 2 apart.
  //! [nextafter]
}

TEST_CASE_FIXTURE(example, "hypot") {
  //! [hypot]
  float data[] = {3, 0};
  const auto x = make_view(data, {2});
  CHECK(printed(eval(ex, hypot(x, 4))) == "[5, 4]");
  //! [hypot]
}

TEST_CASE_FIXTURE(example, "expm1") {
  //! [expm1]
  float data[] = {1e-10F, 1};
  const auto x = make_view(data, {2});
  CHECK(printed(eval(ex, expm1(x))) == "[1e-10, 1.718]");  // exp(x) - 1 would lose the first.
  //! [expm1]
}

TEST_CASE_FIXTURE(example, "log1p") {
  //! [log1p]
  float data[] = {1e-10F, 1};
  const auto x = make_view(data, {2});
  CHECK(printed(eval(ex, log1p(x))) == "[1e-10, 0.6931]");  // log(1 + x) would lose the first.
  //! [log1p]
}

TEST_CASE_FIXTURE(example, "log2") {
  //! [log2]
  float data[] = {0.5, 1, 8};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, log2(x))) == "[-1, 0, 3]");
  //! [log2]
}

TEST_CASE_FIXTURE(example, "log10") {
  //! [log10]
  float data[] = {1, 2, 1000};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, log10(x))) == "[0, 0.301, 3]");
  //! [log10]
}

TEST_CASE_FIXTURE(example, "logaddexp") {
  //! [logaddexp]
  float data[] = {0, 500};
  const auto x = make_view(data, {2});
  CHECK(printed(eval(ex, logaddexp(x, x))) == "[0.6931, 500.7]");  // x + ln 2
  //! [logaddexp]
}

TEST_CASE_FIXTURE(example, "erf") {
  //! [erf]
  float data[] = {-1, 0, 2};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, erf(x))) == "[-0.8427, 0, 0.9953]");
  //! [erf]
}

TEST_CASE_FIXTURE(example, "gelu") {
  //! [gelu]
  float data[] = {-1, 0, 1};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, gelu(x))) == "[-0.1587, 0, 0.8413]");
  //! [gelu]
}

TEST_CASE_FIXTURE(example, "sinh") {
  //! [sinh]
  float data[] = {-1, 0, 2};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, sinh(x))) == "[-1.175, 0, 3.627]");
  //! [sinh]
}

TEST_CASE_FIXTURE(example, "cosh") {
  //! [cosh]
  float data[] = {-1, 0, 2};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, cosh(x))) == "[1.543, 1, 3.762]");
  //! [cosh]
}

TEST_CASE_FIXTURE(example, "asinh") {
  //! [asinh]
  float data[] = {0, 0.75};
  const auto x = make_view(data, {2});
  CHECK(printed(eval(ex, asinh(x))) == "[0, 0.6931]");  // sinh(ln 2) is 3 / 4.
  //! [asinh]
}

TEST_CASE_FIXTURE(example, "acosh") {
  //! [acosh]
  float data[] = {1, 1.25};
  const auto x = make_view(data, {2});
  CHECK(printed(eval(ex, acosh(x))) == "[0, 0.6931]");  // cosh(ln 2) is 5 / 4.
  //! [acosh]
}

TEST_CASE_FIXTURE(example, "atanh") {
  //! [atanh]
  float data[] = {0, 0.6F, 1};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, atanh(x))) == "[0, 0.6931, inf]");  // tanh(ln 2) is 3 / 5.
  //! [atanh]
}

TEST_CASE_FIXTURE(example, "isnan") {
  //! [isnan]
  float data[] = {1, INFINITY, NAN};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, isnan(x))) == "[0, 0, 1]");
  //! [isnan]
}

TEST_CASE_FIXTURE(example, "isinf") {
  //! [isinf]
  float data[] = {1, INFINITY, NAN};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, isinf(x))) == "[0, 1, 0]");
  //! [isinf]
}

TEST_CASE_FIXTURE(example, "isfinite") {
  //! [isfinite]
  float data[] = {1, INFINITY, NAN};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, isfinite(x))) == "[1, 0, 0]");
  //! [isfinite]
}

TEST_CASE_FIXTURE(example, "signbit") {
  //! [signbit]
  float data[] = {-2, -0.0F, 0, 3};
  const auto x = make_view(data, {4});
  CHECK(printed(eval(ex, signbit(x))) == "[1, 1, 0, 0]");
  //! [signbit]
}

}  // namespace
}  // namespace examples
