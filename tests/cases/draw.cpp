#include "draw.hpp"

#include <algorithm>
#include <cmath>

namespace test::cases {

bool is_giant(const shape& extents) {
  return std::ranges::any_of(extents, [](index n) { return n < 0 || n >= giant_extent; });
}

double spread(const shape& terms) {
  double count = 1;
  for (const index extent : terms) count *= std::abs(static_cast<double>(extent));
  return 1 + std::sqrt(count);
}

index draw::extent(index most, index large) {
  if (is_large()) return rng.between(large - large / 4, large);
  if (is_wide()) return before_wide_-- == 0 ? 65537 : 1;
  const index kind = rng.between(0, 39);
  if (intent_ == intent::giant && kind >= 28) {
    found.giant = true;
    return rng.among<index>({1LL << 31, (1LL << 32) + 1, 1LL << 40, 1LL << 56, INT64_MAX, -1});
  }
  if (kind < (intent_ == intent::giant ? 8 : 1)) return 0;
  if (kind == 9 && !std::exchange(has_long_extent_, true)) return rng.between(most, 40 * most);
  return kind < 9 ? 1 : rng.between(1, most);
}

index draw::pixels(index most, index large) {
  const index count = extent(most, large);
  return count > 0 || found.giant || breaks() ? count : 1;
}

index draw::agreeing(index right) {
  if (!breaks()) return right;
  return right > 2 && rng.coin() ? right - 1 : right + 2;
}

bool draw::breaks() {
  const bool now = intent_ == intent::malformed && rng.between(0, 4) == 1;
  found.invalid = found.invalid || now;
  return now;
}

bool draw::has_bad_value() {
  return found.bad_value = intent_ == intent::odd_values && rng.between(0, 4) == 1;
}

array draw::multiples(const shape& extents, double low, double high, double unit) {
  if (is_giant(extents)) return {extents, std::vector<double>()};
  return rng.multiples(extents, low, high, unit);
}

array draw::data(const shape& extents, double unit) {
  array values = multiples(extents, -1, 1, unit);
  scatter(values, {NAN, INFINITY, -INFINITY, 1e-40, -1e-310, -0.0}, meaning::all, 0);
  return values;
}

array draw::spoiled(array values, meaning defined, index first) {
  scatter(values, {NAN, INFINITY, -INFINITY, 1e-40, -0.0, 1e20, -3e38, 3e38, 0x1p31, -0x1p32},
          defined, first);
  return values;
}

void draw::scatter(array& values, std::initializer_list<double> odd, meaning defined, index first) {
  if (intent_ != intent::odd_values || values.values.empty()) return;
  for (index count = rng.among({0, 1, 2, 12}); count > 0; --count) {
    const index at = rng.between(0, std::ssize(values.values) - 1);
    if (at % values.shape.back() < first) continue;
    const double value = values.values[at] = rng.among(odd);
    const bool huge = std::isfinite(value) && std::abs(value) > 1;
    const bool tiny = value != 0 && std::abs(value) < 1;
    found.odd = true;
    found.vague = found.vague || (huge && defined != meaning::all) ||
                  (tiny && defined == meaning::only_non_finite);
  }
}

}  // namespace test::cases
