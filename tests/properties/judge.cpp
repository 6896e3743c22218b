#include "judge.hpp"

#include <cmath>

#include "stage.hpp"
#include "support/checks.hpp"

namespace test::cases {
namespace {

#if defined(STRIDA_TEST_FAST_MATH)
constexpr bool keeps_odd_values = false;
#else
constexpr bool keeps_odd_values = true;
#endif

std::string describe(const problem& posed, const draw& drawn) {
  std::string text = "options" + drawn.notes + "; inputs";
  for (const operand& input : posed.inputs) {
    const char* before = " (";
    for (const index extent : input.contents.shape)
      text += std::exchange(before, ", ") + std::to_string(extent);
    text += ")";
  }
  return text;
}

/// What the reference allows each element of each result to be.
class expectation {
 public:
  expectation(const problem& posed, const stage& staged, bool has_odd_values)
      : posed_(posed),
        accumulated_(staged.accumulated()),
        exact_(posed.reference(staged.inputs(), staged.upstream())) {
    if (std::ranges::any_of(posed.inputs, [](const operand& x) { return !x.play.empty(); })) {
      for (const double sign : {-1, 1})
        nearby_.push_back(posed.reference(moved(staged.inputs(), sign), staged.upstream()));
    }
    for (int value = 0; value < 2 && has_odd_values && posed.is_weighted; ++value) {
      arrays inputs = staged.inputs();
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (posed.inputs[i].may_repeat) inputs[i] = tamed(inputs[i], value);
      }
      tamed_.push_back(posed.reference(inputs, tamed(staged.upstream(), value)));
    }
  }

  void check(const arrays& results) const {
    REQUIRE(results.size() == exact_.size());
    for (std::size_t result = 0; result < results.size(); ++result) {
      REQUIRE(results[result].shape == exact_[result].shape);
      const tolerance allowed = tolerance_of(result);
      for (std::size_t i = 0; i < results[result].values.size(); ++i) {
        if (const double got = results[result].values[i]; !allows(result, i, got, allowed)) {
          FAIL("element ", i, " of result ", result, " is ",
               strida::detail::join(got, ", not ", exact_[result].values[i], " within ",
                                    allowed.absolute));
        }
      }
    }
  }

 private:
  arrays moved(arrays inputs, double sign) const {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const std::vector<double>& play = posed_.inputs[i].play;
      for (std::size_t at = 0; at < inputs[i].values.size() && !play.empty(); ++at)
        inputs[i].values[at] += sign * play[at % play.size()];
    }
    return inputs;
  }

  static array tamed(array x, double replacement) {
    for (double& value : x.values) value = std::isfinite(value) ? value : replacement;
    return x;
  }

  tolerance tolerance_of(std::size_t result) const {
    if (result < posed_.outputs.size() && posed_.outputs[result].type != element::floating)
      return {result < posed_.conditioning.size() ? posed_.conditioning[result] : 0};
    double size = 0;
    for (const double value : exact_[result].values) {
      if (std::isfinite(value) && value != unspecified) size = std::max(size, std::abs(value));
    }
    const double magnitude =
        (1 + size) * (result < posed_.conditioning.size() ? posed_.conditioning[result] : 1);
    return with_type(posed_.precision, [&]<class T>(T) { return tolerance_for<T>(magnitude); });
  }

  bool allows(std::size_t result, std::size_t i, double got, tolerance allowed) const {
    const double expected = exact_[result].values[i];
    if (expected == unspecified || (!keeps_odd_values && !std::isfinite(expected))) return true;
    const double start = result < posed_.outputs.size() ? 0 : accumulated_;
    for (const arrays& other : nearby_) {
      const double moved_to = other[result].values[i];
      if (std::isfinite(moved_to) != std::isfinite(expected)) return true;
      if (std::isfinite(moved_to)) allowed.absolute += std::abs(moved_to - expected);
    }
    const auto is_near = [&](const arrays& version) {
      const double value = version[result].values[i];
      return std::abs(got - start - value) <=
             allowed.absolute + allowed.relative * (std::abs(value) + start);
    };
    if (std::isfinite(expected)) return is_near(exact_);
    if (!posed_.is_weighted) return got == expected || (std::isnan(got) && std::isnan(expected));
    // A finite result is right if it does not depend on the values that are not.
    return !std::isfinite(got) || (!tamed_.empty() && std::ranges::all_of(tamed_, is_near));
  }

  const problem& posed_;
  double accumulated_;
  arrays exact_;
  std::vector<arrays> nearby_;  // with the coordinates moved by their play
  std::vector<arrays> tamed_;   // with 0 and 1 for the data that is not finite
};

}  // namespace

verdict judge(executor& ex, const generator& of, random& rng) {
  INFO(of.name);
  draw drawn(rng,
             rng.among({intent::ordinary, intent::ordinary, intent::odd_values, intent::odd_values,
                        intent::odd_values, intent::malformed, intent::giant}));
  return judge(ex, of.make(drawn), drawn);
}

verdict judge(executor& ex, const problem& posed, draw& drawn) {
  const hostility& found = drawn.found;
  INFO(describe(posed, drawn));
  stage staged(ex, posed, drawn, static_cast<unsigned>(drawn.rng.between(0, 65535)));
  // A cold workspace is made of separate blocks, whose ends AddressSanitizer can see.
  if (drawn.rng.coin()) ex.release_workspace();
  try {
    staged.run();
  } catch (const strida::error& refusal) {
    REQUIRE_MESSAGE((found.invalid || found.giant || found.bad_value), std::string(refusal.what()));
    staged.results();
    if (!found.bad_value || !finds_faults_late) REQUIRE(staged.is_untouched());
    return verdict::refused;
  }
  REQUIRE_FALSE_MESSAGE((found.invalid || found.bad_value), "it was not refused");
  const arrays results = staged.results();
  if (found.giant || (found.odd && !keeps_odd_values)) return verdict::safe;
  for (const double value : results[0].values) {
    if (std::isfinite(posed.least) && !(value >= posed.least && value <= posed.most))
      FAIL(std::to_string(value), " is out of bounds");
  }
  if (found.vague) return verdict::safe;
  expectation(posed, staged, found.odd).check(results);
  return verdict::equal;
}

void check_identical(const arrays& got, const arrays& expected) {
  REQUIRE(got.size() == expected.size());
  for (std::size_t result = 0; result < got.size(); ++result) {
    CAPTURE(result);
    check_close(got[result], expected[result]);
    const auto sign = [](double value) { return std::signbit(value) && !std::isnan(value); };
    REQUIRE(std::ranges::equal(got[result].values, expected[result].values, {}, sign, sign));
  }
}

}  // namespace test::cases
