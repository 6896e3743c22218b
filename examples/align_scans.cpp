// Aligns two LiDAR scans by point-to-plane ICP. Given one scan, it moves half of the points by a
// known motion, and recovers that.

#include <array>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <optional>
#include <strida/cpu.hpp>

#include "support/picture.hpp"
#include "support/program.hpp"
#include "support/scan.hpp"

namespace {

using std::int64_t;
using strida::cpu::executor;
using cloud = strida::tensor<float, 2>;  // (points, 3)
/// A small motion: a turn about each axis in radians, and then a shift along each in metres.
using twist = std::array<float, 6>;

constexpr float degree = std::numbers::pi_v<float> / 180;
constexpr twist hidden{1 * degree, -2 * degree, 6 * degree, 1.2F, -0.5F, 0.1F};

struct pose {
  float turn[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
  float shift[3] = {};

  /// Follows this motion by another, whose turn is about x, then y, then z.
  void follow(const twist& step) {
    for (int axis = 0; axis < 3; ++axis) {
      const float cosine = std::cos(step[axis]), sine = std::sin(step[axis]);
      const auto rotate = [&](float& a, float& b) {
        b = sine * std::exchange(a, cosine * a - sine * b) + cosine * b;
      };
      const int i = (axis + 1) % 3, j = (axis + 2) % 3;
      for (int col = 0; col < 3; ++col) rotate(turn[3 * i + col], turn[3 * j + col]);
      rotate(shift[i], shift[j]);
    }
    for (int axis = 0; axis < 3; ++axis) shift[axis] += step[3 + axis];
  }

  cloud of(executor& ex, const cloud& points) const {
    return eval(ex, matmul(points, strida::make_view(turn, {3, 3}).permute({1, 0})) +
                        strida::make_view(shift, {3}));
  }

  cloud undone_on(executor& ex, const cloud& points) const {
    return eval(ex,
                matmul(points - strida::make_view(shift, {3}), strida::make_view(turn, {3, 3})));
  }

  void print(const char* name) const {
    std::printf("  %s: turns of %.3f, %.3f and %.3f degrees, and a shift of (%.3f, %.3f, %.3f) m\n",
                name, std::atan2(turn[7], turn[8]) / degree, -std::asin(turn[6]) / degree,
                std::atan2(turn[3], turn[0]) / degree, shift[0], shift[1], shift[2]);
  }
};

/// The mean point of each 25 cm cell within 100 m. That evens out the density.
cloud thinned(executor& ex, strida::view<const float, 2> points) {
  const auto cells = voxelize(ex, points, {{0.25, 0.25, 0.25}, {-100, -100, -100, 100, 100, 100}});
  return eval(ex, voxel_mean(points, cells));
}

cloud cross(executor& ex, strida::view<const float, 2> a, strida::view<const float, 2> b) {
  const auto part = [&](int i, int j) {
    return a.select(1, i) * b.select(1, j) - a.select(1, j) * b.select(1, i);
  };
  return eval(ex, stack(1, part(1, 2), part(2, 0), part(0, 1)));
}

/// The direction in which each point's neighbours spread least. The cross product of two rows of
/// their covariance points nearly that way, and the longest of the three is the surest. Its length
/// is about 1 on a plane, and 0 along a line such as one ring of the sensor, which has no normal.
cloud normals_of(executor& ex, const strida::search_index<float>& index) {
  constexpr int64_t count = 20;
  const auto points = index.points();
  const auto nearest = eval(ex, knn(index, points, count));
  const auto around =
      eval(ex, take(points.select(0, 0), nearest.reshape({-1}))).reshape({-1, count, 3});
  const auto offsets = eval(ex, around - mean(around, 1, strida::keepdims));
  const auto spread = eval(ex, matmul(offsets.permute({0, 2, 1}), offsets));
  cloud best = eval(ex, strida::full(points.select(0, 0).shape(), 0));
  for (int row = 0; row < 3; ++row) {
    const cloud other = cross(ex, spread.select(1, row), spread.select(1, (row + 1) % 3));
    best = eval(
        ex, where(vector_norm(other, 1, strida::keepdims) > vector_norm(best, 1, strida::keepdims),
                  other, best));
  }
  const auto trace = unsqueeze(sum(square(offsets), {1, 2}), 1);
  return eval(ex, 4 * best / (square(trace) + 1e-20));
}

/// Solves curvature * step = -gradient. A little damping holds still what the scene leaves free.
twist newton_step(strida::view<float, 2> curvature, twist gradient) {
  for (int i = 0; i < 6; ++i) curvature(i, i) = 1.001F * curvature(i, i) + 1e-3F;
  for (int i = 0; i < 6; ++i) {
    for (int row = 0; row < 6; ++row) {
      const float factor = row == i ? 0 : curvature(row, i) / curvature(i, i);
      for (int col = 0; col < 6; ++col) curvature(row, col) -= factor * curvature(i, col);
      gradient[row] -= factor * gradient[i];
    }
  }
  for (int i = 0; i < 6; ++i) gradient[i] /= -curvature(i, i);
  return gradient;
}

/// The motion that lays `source` on `target`.
pose align(executor& ex, const cloud& source, const cloud& target) {
  const auto index =
      make_search_index(ex, target.reshape({1, -1, 3}));  // built once, searched on each turn
  const cloud normals = normals_of(ex, index);
  pose found;
  // Pairs that lie further apart than the reach count for little, and it shrinks as the scans
  // close.
  float reach = 4;
  for (int turn = 0; turn < 36; ++turn, reach *= 0.9F) {
    const cloud moved = found.of(ex, source);
    const auto nearest = eval(ex, knn(index, moved.reshape({1, -1, 3}), 1)).reshape({-1});
    const cloud normal = eval(ex, take(normals, nearest)),
                gap = eval(ex, moved - take(target, nearest));
    const auto trust = eval(ex, 1 / square(1 + sum(square(gap), 1) / (reach * reach)));
    // How each point's distance from its plane changes with a twist.
    const cloud moments = cross(ex, moved.view(), normal.view());
    const auto slopes = eval(ex, concat(1, moments, normal));

    twist none{}, gradient{};
    const auto step = with_grad(strida::make_view(none, {6}), strida::make_view(gradient, {6}));
    float loss = 0;
    value_and_grad(ex, strida::make_view(loss),
                   sum(trust * square(sum(gap * normal, 1) + matmul(slopes, step))) / 2);
    if (loss == 0) break;
    auto curvature = eval(ex, matmul(slopes.permute({1, 0}) * trust, slopes));
    found.follow(newton_step(curvature.view(), gradient));
  }
  return found;
}

/// Both scans from above, within 40 m of the sensor, in the square panel that begins at `left`.
void draw(example::picture& canvas, int left, const cloud& target, const cloud& source) {
  const float scale = static_cast<float>(canvas.height) / 80;
  for (const cloud* points : {&target, &source}) {
    for (int64_t i = 0; i < points->extent(0); ++i) {
      const float x = (*points)(i, 0), y = (*points)(i, 1);
      if (!(std::abs(x) < 39.9F && std::abs(y) < 39.9F)) continue;
      canvas.plot(
          left + std::lround((x + 40) * scale), std::lround((40 - y) * scale),
          points == &target ? example::colour{70, 140, 255} : example::colour{255, 190, 50});
    }
  }
}

void run(const example::arguments& arguments) {
  executor ex;
  // Scans in a map's coordinates are moved towards zero, and both must move alike.
  std::optional<example::scans::position> origin;
  const auto read = [&](const std::filesystem::path& path) {
    if (path.empty()) return example::generate_scan();
    const example::scan_file file(path, arguments.floats_per_point, origin);
    std::printf("  %s\n", file.note().c_str());
    origin = file.origin();
    return file.points();
  };
  const bool is_pair = !arguments.other.empty();
  const auto first = read(arguments.input);
  const auto second = is_pair ? read(arguments.other) : first;
  // One scan is dealt into two, which then have no point in common. Every other point would be
  // every other beam, so a hash of its number decides.
  const auto dealt = [&](const auto& scan, int64_t hand) {
    const auto hash = strida::arange<std::uint32_t>(scan.size()) * 2654435761U >> 31;
    const cloud points =
        compress(ex, hash == hand || strida::full<bool>({1}, is_pair), example::view_of(scan));
    return thinned(ex, points.view());
  };
  const cloud target = dealt(first, 0);
  cloud source = dealt(second, 1);
  if (std::min(target.extent(0), source.extent(0)) < 20) {
    std::printf("  fewer than 20 cells within 100 m have points, so there is nothing to align\n");
    return;
  }
  if (!is_pair) {
    pose truth;
    truth.follow(hidden);
    source = truth.undone_on(ex, source);
    truth.print("hidden");
  }

  pose found;
  example::timed(
      "normals, and 36 turns of ICP", [&] { found = align(ex, source, target); }, 1);
  found.print("found");
  constexpr int side = 640;
  example::picture canvas{2 * side, side};
  draw(canvas, 0, target, source);
  draw(canvas, side, target, found.of(ex, source));
  canvas.save(arguments.output("aligned"));
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "Align two scans", run); }
