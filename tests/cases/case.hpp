#pragma once

// An operator's case serves the properties, the benchmarks and the ten-times table. It is a class
// template over the type of the data, in cases/FAMILY/OPERATOR.cpp, and ends with STRIDA_CASE:
//
//   template <class T>
//   struct NAME_case {
//     static problem drawn(draw&);  // one random call, with its reference
//     static void timed(jobs&);     // its benchmarks, and its rows of the ten-times table
//     static void edges(executor&);                // optional: exact values and messages
//     static constexpr other_types also{...};      // optional: types beside the build's own
//   };
//
// A member of a template is compiled only if it is used, so the tests never pay for `timed`, nor
// the benchmarks for the rest.

#include <string>
#include <string_view>

#include "draw.hpp"
#include "job.hpp"
#include "support/checks.hpp"

/// Registers NAME_case. `records` names those of bindings/runtime that it covers, with spaces
/// between them, for bindings/python/tests/test_cpp_cases.py.
#define STRIDA_CASE(name, records) \
  const registration<name##_case> name##_registration(__FILE__, #name)

/// The same for one of several operators that share a template. The last argument is its type for
/// T.
#define STRIDA_CASE_OF(name, records, ...) \
  template <class T>                       \
  using name##_case = __VA_ARGS__;         \
  STRIDA_CASE(name, records)

namespace test::cases {

/// Each type costs a compile of the operator's kernels, so a case asks for those that matter.
struct other_types {
  bool timed = false;  ///< in half, and on the CPU in bfloat16
  bool drawn = false;  ///< in double, half and bfloat16, in the builds that have the other suites
  bool on_matrix_unit = false;  ///< drawn in each type that the executor's matrix unit takes
};

/// Whether the executor multiplies T in a matrix unit, as in NVIDIA's tensor cores.
template <class T, class Executor = executor>
inline constexpr bool has_matrix_unit = false;
#if defined(STRIDA_KERNEL)
// Whether a unit takes bfloat16 differs between nvcc's passes, which must make the same kernels.
template <strida::detail::narrow_float T, class Gpu>
inline constexpr bool has_matrix_unit<T, strida::detail::gpu::executor<Gpu>> =
    strida::detail::gpu::matrix_unit<Gpu>::template takes<strida::half> &&
    (!emulated || std::is_same_v<T, strida::half>);
#endif

#if defined(STRIDA_TEST_OTHER_TYPES)
inline constexpr bool draws_other_types = true;
#else
inline constexpr bool draws_other_types = false;
#endif

/// A case in one type, for the properties.
struct generator {
  std::string family;
  std::string name;
  problem (*make)(draw&);
  void (*edges)(executor&) = nullptr;
  bool is_extra = false;  ///< whether its type is another than the build's own

  doctest::String title() const { return (family + "/" + name).c_str(); }
};

/// A case in one type, for the benchmarks.
struct timing {
  std::string family;
  std::string name;
  std::string type;
  void (*list)(jobs&);
};

/// Every generator, or every timing, of the program.
template <class Entry>
std::vector<Entry>& all() {
  static std::vector<Entry> entries;
  return entries;
}

template <template <class> class Case>
class registration {
  static_assert(
      requires { &Case<real>::drawn; }, "a case needs a generator: static problem drawn(draw&)");
  static_assert(
      requires { &Case<real>::timed; }, "a case needs benchmark shapes: static void timed(jobs&)");

 public:
  /// The family is the folder of `file`.
  registration(std::string_view file, const char* name) : name_(name) {
    file = file.substr(0, file.rfind('/'));
    family_ = file.substr(file.rfind('/') + 1);
    add<float>("float");
    add<double>("double");
    add<strida::half>("half");
    add<strida::bfloat16>("bfloat16");
  }

 private:
  static constexpr other_types also() {
    if constexpr (requires { Case<real>::also; }) {
      return Case<real>::also;
    } else {
      return {};
    }
  }

  template <class T>
  static problem drawn_in(draw& d) {
    problem posed = Case<T>::drawn(d);
    posed.precision = element_of<T>;
    return posed;
  }

  template <class T>
  void add([[maybe_unused]] const char* type) {
    constexpr bool is_own = std::is_same_v<T, real>;
    if constexpr (is_timing) {
      if constexpr (is_own ||
                    (also().timed && (on_gpu ? std::is_same_v<T, strida::half> : sizeof(T) == 2)))
        all<timing>().push_back({family_, name_, type, Case<T>::timed});
    } else if constexpr (is_own) {
      all<generator>().push_back({family_, name_, Case<T>::drawn});
      if constexpr (requires { &Case<T>::edges; }) all<generator>().back().edges = Case<T>::edges;
    } else if constexpr ((also().drawn && draws_other_types && !std::is_same_v<T, float>) ||
                         (also().on_matrix_unit && has_matrix_unit<T>)) {
      all<generator>().push_back({family_, name_ + " in " + type, drawn_in<T>, nullptr, true});
    }
  }

  std::string family_;
  std::string name_;
};

}  // namespace test::cases
