// Functions and operators of the user's own, and the macros.

#include "example.hpp"

namespace examples {
namespace {

TEST_CASE_FIXTURE(example, "map") {
  //! [map]
  float data[] = {1, 2, 3};
  const auto x = make_view(data, {3});
  const auto cube = [](float value) { return value * value * value; };
  CHECK(printed(eval(ex, map(cube, x))) == "[1, 8, 27]");
  //! [map]
}

TEST_CASE_FIXTURE(example, "STRIDA_HOST_DEVICE") {
  //! [STRIDA_HOST_DEVICE]
  struct leaky_relu {
    // A GPU can run a function with this mark. Other compilers see nothing.
    STRIDA_HOST_DEVICE float operator()(float value) const {
      return value < 0 ? slope * value : value;
    }
    float slope;
  };
  float data[] = {-2, 3};
  const auto x = make_view(data, {2});
  CHECK(printed(eval(ex, map(leaky_relu{0.25}, x))) == "[-0.5, 3]");
  //! [STRIDA_HOST_DEVICE]
}

//! [custom]
// Adds each element to the next. It stands outside any function, since it has templates.
struct add_pairs {
  static constexpr const char* name = "add_pairs";

  template <class Input>
  STRIDA_HOST_DEVICE float forward(dims<1> at, Input x) const {
    return x(at[0]) + x(at[0] + 1);
  }
};

TEST_CASE_FIXTURE(example, "custom") {
  float data[] = {1, 2, 4};
  const auto x = make_view(data, {3});
  CHECK(printed(eval(ex, custom(add_pairs{}, dims<1>{2}, x))) == "[3, 6]");
}
//! [custom]

TEST_CASE_FIXTURE(example, "STRIDA_VERSION") {
//! [STRIDA_VERSION]
//! [STRIDA_VERSION_MAJOR]
//! [STRIDA_VERSION_MINOR]
//! [STRIDA_VERSION_PATCH]
#if STRIDA_VERSION < 100
#error "This program needs strida 0.1.0 or later."
#endif
  CHECK(STRIDA_VERSION / 10000 == STRIDA_VERSION_MAJOR);
  CHECK(STRIDA_VERSION / 100 % 100 == STRIDA_VERSION_MINOR);
  CHECK(STRIDA_VERSION % 100 == STRIDA_VERSION_PATCH);
  //! [STRIDA_VERSION_PATCH]
  //! [STRIDA_VERSION_MINOR]
  //! [STRIDA_VERSION_MAJOR]
  //! [STRIDA_VERSION]
}

}  // namespace
}  // namespace examples
