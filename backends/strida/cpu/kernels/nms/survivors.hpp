#pragma once

// The boxes that have been kept. In a large scene they are also listed by the cells of a grid that
// they touch, so that a box meets only its neighbours. Boxes in no common cell cannot overlap, and
// so the answers are those of testing every pair.

#include <algorithm>
#include <cmath>
#include <new>
#include <strida/cpu/engine/context.hpp>
#include <strida/ops/boxes/nms.hpp>

namespace strida::detail::STRIDA_CPU {

/// A rectangle that holds a prepared box, as the least and the greatest x, then y.
struct box_bounds {
  double low[2];
  double high[2];

  template <class R>
  box_bounds(upright_boxes, const R* box) : low{box[0], box[1]}, high{box[2], box[3]} {}

  /// A little wider than the circle that `may_overlap` tests, which rounds. The last field is its
  /// radius.
  template <one_of<rotated_boxes, box_centres> Kind, class R>
  box_bounds(Kind, const R* box)
      : low{box[0] - 1.01 * box[Kind::fields - 1], box[1] - 1.01 * box[Kind::fields - 1]},
        high{box[0] + 1.01 * box[Kind::fields - 1], box[1] + 1.01 * box[Kind::fields - 1]} {}

  double size() const { return std::max(high[0] - low[0], high[1] - low[1]); }
};

/// Square cells without end, which share a fixed number of buckets.
class cell_grid {
 public:
  static constexpr int most_cells = 36;

  cell_grid(double side, int bits) : scale_(1 / side), bits_(bits) {}

  int64_t buckets() const { return int64_t{1} << bits_; }

  /// Writes the buckets that a box touches, and returns their number: 0 for a box that is too large
  /// or too far, or is no box.
  int find(const box_bounds& box, int32_t (&found)[most_cells]) const {
    constexpr double farthest = 0x1p30;
    int64_t first[2];
    int64_t last[2];
    for (int axis = 0; axis < 2; ++axis) {
      const double low = box.low[axis] * scale_ + farthest;
      const double high = box.high[axis] * scale_ + farthest;
      if (!is_finite(low) || !is_finite(high) || low < 0 || high < low || high > 2 * farthest)
        return 0;
      first[axis] = static_cast<int64_t>(low);
      last[axis] = static_cast<int64_t>(high);
    }
    if ((last[0] - first[0] + 1) * (last[1] - first[1] + 1) > most_cells) return 0;
    int count = 0;
    for (int64_t y = first[1]; y <= last[1]; ++y) {
      // A row's cells are neighbours in memory too.
      const std::uint64_t row = static_cast<std::uint64_t>(y) * 0x9e3779b97f4a7c15U >> (64 - bits_);
      for (int64_t x = first[0]; x <= last[0]; ++x)
        found[count++] = static_cast<int32_t>((row + x) & (buckets() - 1));
    }
    return count;
  }

 private:
  double scale_;
  int bits_;
};

template <class List, class R, class Kind>
class survivors {
 public:
  using fields = R[Kind::fields];

  /// Fewer boxes than this are tested sooner than they are sorted into cells.
  static constexpr int64_t least_for_cells = 2048;

  survivors(const nms_problem<R, Kind>& problem, R* memory)
      : problem_(problem), all_(memory), unplaced_(nullptr) {}

  /// Makes room in the cells for `count` boxes, which prepare(i, box) gives.
  template <class Prepare>
  void use_cells(context& ctx, int64_t count, const Prepare& prepare) {
    const auto bounds_of = [&](int64_t i) {
      fields box;
      prepare(i, box);
      return box_bounds(problem_.kind, box);
    };
    // Most boxes then touch one cell or two.
    constexpr int64_t samples = 64;
    double sizes[samples];
    for (int64_t i = 0; i < samples; ++i) {
      const double size = bounds_of(i * (count / samples)).size();
      sizes[i] = is_finite(size) ? size : 0;
    }
    std::nth_element(sizes, sizes + samples * 7 / 8, sizes + samples);
    if (sizes[samples * 7 / 8] <= 0) return;
    grid_ = {3 * sizes[samples * 7 / 8], 63 - __builtin_clzll(count / 16)};

    const int64_t unplaced = grid_.buckets();
    auto* const room = ctx.memory.take<int64_t>(unplaced + 1);
    std::fill_n(room, unplaced + 1, 0);
    for (int64_t i = 0; i < count; ++i) {
      int32_t found[cell_grid::most_cells];
      const int cells = grid_.find(bounds_of(i), found);
      for (int cell = 0; cell < cells; ++cell) ++room[found[cell]];
      room[unplaced] += cells == 0 ? 1 : 0;
    }
    int64_t total = 0;
    for (int64_t bucket = 0; bucket <= unplaced; ++bucket)
      total += List::room_for(std::exchange(room[bucket], total));
    R* const memory = ctx.memory.take<R>(total);
    cells_ = ctx.memory.take<List>(unplaced);
    for (int64_t bucket = 0; bucket < unplaced; ++bucket)
      new (cells_ + bucket) List(memory + room[bucket]);
    unplaced_ = List(memory + room[unplaced]);
  }

  int64_t size() const { return all_.size(); }

  void push_back(const fields& box) {
    all_.push_back(box);
    if (cells_ == nullptr) return;
    int32_t found[cell_grid::most_cells];
    const int cells = grid_.find(box_bounds(problem_.kind, box), found);
    for (int cell = 0; cell < cells; ++cell) cells_[found[cell]].push_back(box);
    if (cells == 0) unplaced_.push_back(box);
  }

  /// Whether a box from number `first` on suppresses `box`. Earlier ones may be tested too.
  bool suppress(const fields& box, int64_t first) const {
    const auto in = [&](const List& list, int64_t from) {
      return list.overlaps(problem_.kind, box, from, problem_.threshold);
    };
    if (cells_ == nullptr || size() - first < 128) return in(all_, first);
    int32_t found[cell_grid::most_cells];
    const int cells = grid_.find(box_bounds(problem_.kind, box), found);
    int64_t near = unplaced_.size();
    for (int cell = 0; cell < cells; ++cell) near += cells_[found[cell]].size();
    if (cells == 0 || near >= size() - first) return in(all_, first);
    return std::any_of(found, found + cells,
                       [&](int32_t bucket) { return in(cells_[bucket], 0); }) ||
           in(unplaced_, 0);
  }

 private:
  const nms_problem<R, Kind>& problem_;
  List all_;
  List unplaced_;  // in no cell
  List* cells_ = nullptr;
  cell_grid grid_{1, 1};
};

}  // namespace strida::detail::STRIDA_CPU
