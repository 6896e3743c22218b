// The formulas of soft suppression. A box is (x1, y1, x2, y2).

/// The length that two boxes share along an axis, which is not positive if they lie apart.
template <class R>
STRIDA_FORMULA R shared_length(const R (&a)[4], const R (&b)[4], int axis, R offset) {
  return rounded(lesser(a[axis + 2], b[axis + 2]) - greater(a[axis], b[axis])) + offset;
}

/// What multiplies the score of box b when box a is picked.
template <class Rule, class R>
STRIDA_FORMULA R decay(const Rule& rule, const R (&a)[4], const R (&b)[4]) {
  const R offset = splat<R>(rule.offset);
  const R common = exact_product(greater(shared_length(a, b, 0, offset), R{}),
                                 greater(shared_length(a, b, 1, offset), R{}));
  const R areas = exact_product(rounded(a[2] - a[0]) + offset, rounded(a[3] - a[1]) + offset) +
                  exact_product(rounded(b[2] - b[0]) + offset, rounded(b[3] - b[1]) + offset);
  const R iou = common > R{} ? greater(exact_quotient(common, rounded(areas) - common), R{}) : R{};
  if (rule.method == soft_nms_method::gaussian)
    return iou > R{} ? exp(-(iou * iou) / rule.sigma) : splat<R>(1);
  const R lowered = rule.method == soft_nms_method::linear ? splat<R>(1) - iou : R{};
  return iou >= splat<R>(rule.threshold) ? lowered : splat<R>(1);
}

/// What boxes are picked by. NaN is the best.
template <class R>
STRIDA_FORMULA R rank_of_score(R score) {
  return lesser(score, splat<R>(infinity<lane_t<R>>));
}
