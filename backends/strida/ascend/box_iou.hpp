#pragma once

// CANN's own overlaps are not used: Iou does not say where it adds its `eps`, nor RotatedIou how it
// reads an angle.

#include <strida/ascend/executor.hpp>
#include <strida/ops/boxes/box_iou.hpp>

namespace strida::detail::ascend {

/// Of each of the boxes (..., N, 4) with each of (..., M, 4).
inline operand upright_overlaps(const operand& first, const operand& second) {
  const int last = first.array.rank() - 1;
  operand a[upright_boxes::fields];
  operand b[upright_boxes::fields];
  for (int field = 0; field < upright_boxes::given_fields; ++field) {
    a[field] = first.slice(last, field, 1);
    b[field] = second.slice(last, field, 1).move_axis(last, last - 1);
  }
  for (operand* box : {a, b}) box[4] = (box[2] - box[0]) * (box[3] - box[1]);
  return formula::overlap(upright_boxes{}, a, b);
}

template <class Real>
operand computed(const box_iou_op<Real, upright_boxes, 2>&, const operand&, const operand& first,
                 const operand& second) {
  return upright_overlaps(first, second);
}

template <class Real, int Rank>
operand computed(const batched_box_iou_op<Real, Rank>&, const operand&, const operand& first,
                 const operand& second) {
  return upright_overlaps(first, second);
}

}  // namespace strida::detail::ascend
