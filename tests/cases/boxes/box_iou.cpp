#include "cases/boxes/boxes.hpp"
#include "cases/case.hpp"
#include "reference/overlap.hpp"

namespace test::cases {

/// Two lists, or with `Rank` 3 two batches of them, of which the second may be shared.
template <class T, int Rank>
struct overlapping_upright {
  static void run(call& c) {
    c.both_ways(strida::box_iou(c.marked<Rank, T>(0), c.marked<Rank, T>(1)));
  }

  static shape batched(index batch, shape extents) {
    if (Rank == 3) extents.insert(extents.begin(), batch);
    return extents;
  }

  static problem drawn(draw& d) {
    const index batch = Rank == 3 ? d.extent(3, 2) : 1, others = d.flag() ? batch : 1;
    const index rows = d.extent(9, 400), cols = d.extent(21, 400);
    const auto lists = [&](index count, index size) {
      array boxes = boxes_of(d, is_giant({count, size}) ? -1 : count * size, 4);
      boxes.shape = batched(count, {size, boxes.shape[1]});
      return differentiable(boxes);
    };
    return {
        .inputs = {lists(batch, rows), lists(others, cols)},
        .outputs = {{batched(batch, {rows, cols})}},
        .run = run,
        .reference =
            [=](const arrays& in, const array& d_out) {
              const array a({batch * rows, 4}, in[0].values), b({others * cols, 4}, in[1].values);
              arrays r{array(d_out.shape), array(in[0].shape), array(in[1].shape)};
              reference::for_each_index({batch, rows, cols, 4}, [&](index n, index row, index col,
                                                                    index f) {
                const index i = n * rows + row, j = n % others * cols + col, at = i * cols + col;
                const reference::dual overlap = upright_iou(a, i, b, j, f);
                r[0].values[at] = overlap.value;
                r[1].values[4 * i + f] += d_out.values[at] * overlap.slope;
                r[2].values[4 * j + f] += d_out.values[at] * upright_iou(b, j, a, i, f).slope;
              });
              return arrays{r[0], where_finite(r[1]), where_finite(r[2])};
            },
        .conditioning = {1, spread({cols}), spread({others == 1 ? batch : 1, rows})},
        .is_weighted = false};
  }

  static job overlaps(index batch, const shape& pairs, float reach, float least = 10,
                      float most = 70) {
    job all{{}, {random_values(batched(batch, pairs))}, run, label_of(tuple_of(pairs), reach)};
    for (const index count : pairs) {
      all.inputs.push_back(differentiable(scattered_boxes(batch * count, 4, reach, least, most)));
      all.inputs.back().extents = batched(batch, {count, 4});
    }
    return all;
  }

  static void timed(jobs& list) {
    if (Rank == 3)
      return list.time("batched_box_iou", with_atomics, overlaps(fit(8), fit({100, 1000}), 1000));
    list.time("box_iou/anchors", with_atomics, overlaps(1, fit({100, 12'500 * batch_scale}), 1000));
    list.time("box_iou/square", with_atomics,
              overlaps(1, shape(2, fit(on_gpu ? 4000 : 1000)), 1000));
    list.scale("box_iou 2000 x 2000", "N", [](index t) {
      return overlaps(1, {2000 * t, 2000}, 217, 2, 33);
    });
  }
};

STRIDA_CASE_OF(box_iou, "box_iou", overlapping_upright<T, 2>);
STRIDA_CASE_OF(batched_box_iou, "batched_box_iou", overlapping_upright<T, 3>);

}  // namespace test::cases
