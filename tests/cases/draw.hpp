#pragma once

// Draws the shapes, options and values of a problem, and notes what is hostile about them.

#include <string>

#include "problem.hpp"

namespace test::cases {

enum class intent {
  ordinary,
  odd_values,  ///< NaN, infinities, denormals and huge coordinates
  malformed,   ///< shapes that disagree, and options out of range
  giant,       ///< extents that are negative, or whose products overflow
  large,       ///< valid, and enough work for several threads
  wide,        ///< valid, with one extent past 65,535, a limit of GPU launches
};

struct hostility {
  bool invalid = false;    ///< the call must be refused
  bool bad_value = false;  ///< likewise, for a value that only a kernel sees
  bool giant = false;      ///< it may be refused, and there is no reference
  bool odd = false;        ///< some value is not finite, or is huge
  bool vague = false;      ///< rounding decides the results, so there is no reference
};

/// Which odd values have one right answer.
enum class meaning { all, unless_huge, only_non_finite };

class draw {
 public:
  /// `wide` counts the extents that are drawn before the wide one.
  draw(random& source, intent wanted, int wide = 0)
      : rng(source), intent_(wanted), before_wide_(wide) {}

  random& rng;
  hostility found;
  std::string notes;  ///< the options, for a failure's message

  bool is_large() const { return intent_ == intent::large; }
  bool is_wide() const { return intent_ == intent::wide; }
  bool has_wide_extent() const { return before_wide_ < 0; }

  /// Up to `most`, often 0 or 1, and at times long enough for several tiles. A large problem takes
  /// about `large`.
  index extent(index most, index large);
  /// The same where 0 is an error.
  index pixels(index most, index large);
  /// An extent that must be `right`.
  index agreeing(index right);

  /// Whether to break a rule now. If so, the call must be refused.
  bool breaks();

  template <class T>
  T option(std::initializer_list<T> valid, std::initializer_list<T> invalid = {}) {
    const T value = rng.among(invalid.size() > 0 && breaks() ? invalid : valid);
    notes.append(" ").append(std::to_string(value));
    return value;
  }
  bool flag() { return option({0, 1}) == 1; }
  template <class Enum>
  Enum choice(int count) {
    return Enum{option({static_cast<int>(rng.between(0, count - 1))}, {-1, count, 1 << 30})};
  }

  /// Multiples of `unit`, so that ties and kinks are met exactly.
  array multiples(const shape& extents, double low, double high, double unit);
  /// Values from -1 to 1, some of them odd if that is the intent. None is huge.
  array data(const shape& extents, double unit = 0x1p-20);
  /// Replaces a few of the values from column `first` on, if that is the intent.
  array spoiled(array values, meaning defined, index first = 0);
  /// Whether to put in a value that a kernel must refuse.
  bool has_bad_value();

 private:
  void scatter(array& values, std::initializer_list<double> odd, meaning defined, index first);

  intent intent_;
  int before_wide_;
  bool has_long_extent_ = false;
};

bool is_giant(const shape& extents);

/// Saturates, so that giant extents stay giant.
inline index times(index a, index b) {
  index product = 0;
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

/// How much larger the error of a sum over these extents is than that of one term.
double spread(const shape& terms);

inline operand differentiable(array values) {
  return {std::move(values), element::floating, true, true};
}

}  // namespace test::cases
