// A box is (x1, y1, x2, y2, angle in degrees), with
//   w = max(x2 - x1, 1)    cx = x1 + w / 2    (likewise h and cy)    T = tan(angle).
// Against an anchor a and with weights k, its deltas are
//   k0 (cx - cx_a) / w_a,  k1 (cy - cy_a) / h_a,  k2 ln(w / w_a),  k3 ln(h / h_a),  k4 (T - T_a).

template <class R>
struct box_side {
  R centre;
  R size;
};

template <class R>
STRIDA_FORMULA box_side<R> side_of(const R (&box)[5], int axis) {
  const R size = greater(splat<R>(1), box[axis + 2] - box[axis]);
  return {box[axis] + size * 0.5F, size};
}

template <class R>
STRIDA_FORMULA void side_adjoint(const R (&box)[5], int axis, R d_centre, R d_size, R (&d_box)[5]) {
  d_box[axis + 2] = box[axis + 2] - box[axis] >= splat<R>(1) ? d_size + d_centre * 0.5F : R{};
  d_box[axis] = d_centre - d_box[axis + 2];
}

template <class R>
STRIDA_FORMULA R tangent_of(const R (&box)[5]) {
  return tan(box[4] * splat<R>(radians_per_degree));
}

template <class R>
STRIDA_FORMULA void code_boxes(const rotated_box_encode_op<lane_t<R>>& op, const R (&anchor)[5],
                               const R (&box)[5], R (&deltas)[5]) {
  STRIDA_UNROLL
  for (int axis = 0; axis < 2; ++axis) {
    const box_side<R> a = side_of(anchor, axis);
    const box_side<R> b = side_of(box, axis);
    deltas[axis] = (b.centre - a.centre) / a.size * op.weight[axis];
    deltas[axis + 2] = log(b.size / a.size) * op.weight[axis + 2];
  }
  deltas[4] = (tangent_of(box) - tangent_of(anchor)) * op.weight[4];
}

template <class R>
STRIDA_FORMULA void code_boxes_adjoint(const rotated_box_encode_op<lane_t<R>>& op,
                                       const R (&anchor)[5], const R (&box)[5], const R (&g)[5],
                                       R (&d_anchor)[5], R (&d_box)[5]) {
  STRIDA_UNROLL
  for (int axis = 0; axis < 2; ++axis) {
    const box_side<R> a = side_of(anchor, axis);
    const box_side<R> b = side_of(box, axis);
    const R inverse = 1.0F / a.size;
    const R d_centre = g[axis] * op.weight[axis] * inverse;
    const R d_log = g[axis + 2] * op.weight[axis + 2];
    side_adjoint(box, axis, d_centre, d_log / b.size, d_box);
    side_adjoint(anchor, axis, -d_centre, -(d_centre * (b.centre - a.centre) + d_log) * inverse,
                 d_anchor);
  }
  const R d_tangent = g[4] * op.weight[4] * splat<R>(radians_per_degree);
  const R t_box = tangent_of(box);
  const R t_anchor = tangent_of(anchor);
  d_box[4] = d_tangent * (1.0F + t_box * t_box);
  d_anchor[4] = -d_tangent * (1.0F + t_anchor * t_anchor);
}

template <class R>
STRIDA_FORMULA void code_boxes(const rotated_box_decode_op<lane_t<R>>& op, const R (&anchor)[5],
                               const R (&deltas)[5], R (&box)[5]) {
  STRIDA_UNROLL
  for (int axis = 0; axis < 2; ++axis) {
    const box_side<R> a = side_of(anchor, axis);
    const R centre = a.centre + deltas[axis] * op.inverse_weight[axis] * a.size;
    const R log_ratio = deltas[axis + 2] * op.inverse_weight[axis + 2];
    const R half_size = a.size * 0.5F * exp(lesser(splat<R>(op.max_log_ratio), log_ratio));
    box[axis] = centre - half_size;
    box[axis + 2] = centre + half_size;
  }
  box[4] = atan(tangent_of(anchor) + deltas[4] * op.inverse_weight[4]) *
           splat<R>(1 / radians_per_degree);
}

template <class R>
STRIDA_FORMULA void code_boxes_adjoint(const rotated_box_decode_op<lane_t<R>>& op,
                                       const R (&anchor)[5], const R (&deltas)[5], const R (&g)[5],
                                       R (&d_anchor)[5], R (&d_deltas)[5]) {
  STRIDA_UNROLL
  for (int axis = 0; axis < 2; ++axis) {
    const box_side<R> a = side_of(anchor, axis);
    const R cap = splat<R>(op.max_log_ratio);
    const R log_ratio = deltas[axis + 2] * op.inverse_weight[axis + 2];
    const R d_centre = g[axis] + g[axis + 2];
    const R d_size = (g[axis + 2] - g[axis]) * 0.5F * exp(lesser(cap, log_ratio));  // by a.size
    d_deltas[axis] = d_centre * a.size * op.inverse_weight[axis];
    d_deltas[axis + 2] = log_ratio > cap ? R{} : d_size * a.size * op.inverse_weight[axis + 2];
    side_adjoint(anchor, axis, d_centre, d_centre * deltas[axis] * op.inverse_weight[axis] + d_size,
                 d_anchor);
  }
  const R t_anchor = tangent_of(anchor);
  const R t_box = t_anchor + deltas[4] * op.inverse_weight[4];
  const R d_tangent = g[4] / (1.0F + t_box * t_box);
  d_deltas[4] = d_tangent * op.inverse_weight[4] * splat<R>(1 / radians_per_degree);
  d_anchor[4] = d_tangent * (1.0F + t_anchor * t_anchor);
}
