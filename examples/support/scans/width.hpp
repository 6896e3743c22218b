#pragma once

// Tells how many floats a raw scan has for each point. Nothing in the file says so, but each column
// has values of its own kind, so the signs and exponents repeat with the period of a point.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace example::scans {

class scan_columns {
 public:
  explicit scan_columns(std::span<const float> floats) : floats_(floats) {
    for (const float value : floats)
      shares_[kind_of(value)] += 1 / static_cast<double>(floats.size());
  }

  /// `usual`, unless the columns clearly show another width. Nothing if they show two.
  std::optional<std::size_t> width(std::size_t usual) const {
    std::vector<double> costs(std::clamp<std::size_t>(floats_.size() / fewest_points, 1, widest));
    for (std::size_t period = 1; period <= costs.size(); ++period)
      costs[period - 1] = cost(period, period, period) - (period == usual ? clear_evidence : 0);
    const std::size_t period = std::ranges::min_element(costs) - costs.begin() + 1;
    if (period < 3) return usual;
    // A sensor that fires its beams in turn repeats itself only after several points.
    std::size_t found = 3;
    while (found < period && (period % found != 0 || !is_point(found, period))) ++found;
    // In a narrow sector, beams that are staggered look like columns of their own.
    for (std::size_t each = 3; each < found; ++each) {
      if (found % each == 0 && turn(each, each).value_or(INFINITY) < stagger)
        return each == usual && period >= 4 * each ? std::optional(each) : std::nullopt;
    }
    return found;
  }

 private:
  using histogram = std::array<double, 512>;

  static constexpr std::size_t widest = 64;
  static constexpr std::size_t fewest_points = 4;
  static constexpr double one_firing = 0.004, stagger = 0.2;  // radians
  static constexpr double clear_evidence = 7;                 // nats: odds of a thousand to one

  static std::size_t kind_of(float value) { return std::bit_cast<std::uint32_t>(value) >> 23U; }

  /// The nats that it takes to encode the kinds of the first `fields` floats of each `width`, with
  /// a histogram for each column of `period`. Each histogram is learnt as it goes (a Dirichlet
  /// prior), so columns that are told apart for nothing cost more.
  double cost(std::size_t period, std::size_t width, std::size_t fields) const {
    std::vector<histogram> columns(period);
    for (std::size_t i = 0, column = 0; i < floats_.size(); ++i) {
      ++columns[column][kind_of(floats_[i])];
      if (++column == period) column = 0;
    }
    double nats = 0;
    for (std::size_t column = 0; column < period; ++column) {
      if (column % width < fields) nats += cost(columns[column]);
    }
    return nats;
  }

  /// The column may be like the whole file, or unlike it.
  double cost(const histogram& column) const {
    double likelihood = -INFINITY;
    for (const double prior : {1, 8, 64}) {
      double total = 0, logarithm = 0;
      for (std::size_t kind = 0; kind < column.size(); ++kind) {
        const double count = column[kind], expected = prior * shares_[kind];
        if (count > 0) logarithm += std::lgamma(count + expected) - std::lgamma(expected);
        total += count;
      }
      likelihood =
          std::max(likelihood, logarithm + std::lgamma(prior) - std::lgamma(total + prior));
    }
    return std::log(3) - likelihood;
  }

  /// Whether each `width` floats of a period are a point. Then x and y are the same kind of number
  /// in each, or the bearing changes much less from one to the next than across the scan.
  bool is_point(std::size_t width, std::size_t period) const {
    const double points = static_cast<double>(floats_.size()) / static_cast<double>(width);
    if (cost(width, width, 2) - cost(period, width, 2) < clear_evidence + 0.1 * points) return true;
    // The golden section of a file of several sweeps is not a whole number of turns.
    const std::size_t distant = (floats_.size() * 382 / 1000 / period + 1) * period;
    return turn(width, width).value_or(INFINITY) <
           std::max(turn(width, distant).value_or(0) / 4, one_firing);
  }

  /// The upper quartile of the angles between points that are `lag` floats apart.
  std::optional<double> turn(std::size_t width, std::size_t lag) const {
    std::vector<double> angles;
    for (std::size_t i = lag; i + 1 < floats_.size(); i += width) {
      const std::complex<double> from(floats_[i - lag], floats_[i - lag + 1]);
      const auto change = std::complex<double>(floats_[i], floats_[i + 1]) * std::conj(from);
      // A beam that had no return is zero or NaN.
      if (std::isnormal(std::norm(change))) angles.push_back(std::abs(std::arg(change)));
    }
    if (angles.empty()) return std::nullopt;
    const auto quartile = angles.begin() + 3 * std::ssize(angles) / 4;
    std::ranges::nth_element(angles, quartile);
    return *quartile;
  }

  std::span<const float> floats_;
  histogram shares_{};
};

}  // namespace example::scans
