// The overlap of two boxes, each an array of fields that `prepare` made.

template <class R>
STRIDA_FORMULA R between(R x, R low, R high) {
  return lesser(greater(x, low), high);
}

/// False if the boxes cannot overlap. It is cheap, so that most pairs need nothing more.
template <class R>
STRIDA_FORMULA auto may_overlap(upright_boxes, const R (&a)[5], const R (&b)[5]) {
  return lesser(lesser(a[2], b[2]) - greater(a[0], b[0]),
                lesser(a[3], b[3]) - greater(a[1], b[1])) > R{};
}

template <class R>
STRIDA_FORMULA R overlap(upright_boxes, const R (&a)[5], const R (&b)[5]) {
  const R common = greater(R{}, lesser(a[2], b[2]) - greater(a[0], b[0])) *
                   greater(R{}, lesser(a[3], b[3]) - greater(a[1], b[1]));
  return exact_quotient(common, a[4] + b[4] - common);
}

template <one_of<rotated_boxes, centred_solids> Kind, class R, int Fields>
STRIDA_FORMULA auto may_overlap(Kind, const R (&a)[Fields], const R (&b)[Fields]) {
  const R x = b[0] - a[0];
  const R y = b[1] - a[1];
  return x * x + y * y <= (a[6] + b[6]) * (a[6] + b[6]);
}

/// The mean of clamp(y, -limit, limit) as y runs from `from` to `to`.
template <class R>
STRIDA_FORMULA R clamped_mean(R from, R to, R limit) {
  const R low = lesser(from, to);
  const R high = greater(from, to);
  const R first = between(low, -limit, limit);
  const R last = between(high, -limit, limit);
  const R above = greater(high - greater(low, limit), R{});
  const R below = greater(lesser(high, -limit) - low, R{});
  const R length = last - first + above + below;
  return length > R{} ? ((last - first) * (first + last) * 0.5F + (above - below) * limit) / length
                      : first;
}

template <class R>
struct placement {
  R x;
  R y;
  R cosine;
  R sine;
};

/// Where footprint b lies in the frame of footprint a.
template <class R, int Fields>
STRIDA_FORMULA placement<R> placed_in(const R (&a)[Fields], const R (&b)[Fields]) {
  // A thin box would not match itself through rounding errors.
  const auto parallel = abs(a[4] - b[4]) + abs(a[5] - b[5]) == R{};
  return {(b[0] - a[0]) * a[4] + (b[1] - a[1]) * a[5], (b[1] - a[1]) * a[4] - (b[0] - a[0]) * a[5],
          parallel ? splat<R>(1) : a[4] * b[4] + a[5] * b[5],
          parallel ? R{} : a[4] * b[5] - a[5] * b[4]};
}

/// In the frame of the smaller box, which is then the rectangle |x| <= w, |y| <= h, the common area
/// is the integral of clamp(y, -h, h) dx around the larger one, for x within the rectangle. No
/// corner is searched for, so touching or parallel edges are no special case.
template <class R, int Fields>
STRIDA_FORMULA R common_area(const R (&first)[Fields], const R (&second)[Fields]) {
  const auto swaps = second[2] * second[3] < first[2] * first[3];
  R a[6];
  R b[6];
  STRIDA_UNROLL
  for (int field = 0; field < 6; ++field) {
    a[field] = swaps ? second[field] : first[field];
    b[field] = swaps ? first[field] : second[field];
  }
  const auto [x, y, cosine, sine] = placed_in(a, b);
  const R along[2] = {b[2] * cosine, b[2] * sine};
  const R across[2] = {-b[3] * sine, b[3] * cosine};
  const R xs[4] = {x - along[0] + across[0], x + along[0] + across[0], x + along[0] - across[0],
                   x - along[0] - across[0]};
  const R ys[4] = {y - along[1] + across[1], y + along[1] + across[1], y + along[1] - across[1],
                   y - along[1] - across[1]};
  R area{};
  STRIDA_UNROLL
  for (int from = 0; from < 4; ++from) {
    const int to = (from + 1) % 4;
    const R start = between(xs[from], -a[2], a[2]);
    const R end = between(xs[to], -a[2], a[2]);
    const R slope = (ys[to] - ys[from]) / (xs[to] - xs[from]);
    const R height = clamped_mean(ys[from] + (start - xs[from]) * slope,
                                  ys[from] + (end - xs[from]) * slope, a[3]);
    area += start == end ? R{} : (end - start) * height;
  }
  // A separating axis makes the result exactly zero.
  const R gap =
      greater(greater(abs(x) - a[2] - abs(along[0]) - abs(across[0]),
                      abs(y) - a[3] - abs(along[1]) - abs(across[1])),
              greater(abs(x * cosine + y * sine) - b[2] - abs(a[2] * cosine) - abs(a[3] * sine),
                      abs(y * cosine - x * sine) - b[3] - abs(a[2] * sine) - abs(a[3] * cosine)));
  return gap < R{} ? between(area, R{}, 4.0F * a[2] * a[3]) : R{};
}

template <class R>
STRIDA_FORMULA R overlap(rotated_boxes kind, const R (&a)[7], const R (&b)[7]) {
  const R common = common_area(a, b);
  if (kind.whole == rotated_boxes::over::nothing) return common;
  const R areas[] = {4.0F * a[2] * a[3], 4.0F * b[2] * b[3]};
  const R whole = kind.whole == rotated_boxes::over::first
                      ? areas[0]
                      : greater(areas[0], areas[1]) + (lesser(areas[1], areas[0]) - common);
  return between(common / whole, R{}, splat<R>(1));
}

/// Two solids' heights and the height that they share, as parts of the greater, which is `unit`.
/// Volumes in that unit underflow no sooner than areas do.
template <class R>
struct relative_heights {
  R unit;
  R first;
  R second;
  R common;
};

template <class R>
STRIDA_FORMULA relative_heights<R> heights_of(const R (&a)[9], const R (&b)[9]) {
  const R unit = 2.0F * greater(a[8], b[8]);
  const R lower = 2.0F * lesser(b[8], a[8]);
  const R share = lower / unit;
  const auto first_is_taller = a[8] > b[8];
  return {unit, first_is_taller ? splat<R>(1) : share, first_is_taller ? share : splat<R>(1),
          between(a[8] + b[8] - abs(b[7] - a[7]), R{}, lower) / unit};
}

template <class R>
STRIDA_FORMULA R overlap(centred_solids, const R (&a)[9], const R (&b)[9]) {
  const relative_heights<R> heights = heights_of(a, b);
  const R common = common_area(a, b) * heights.common;
  const R whole =
      4.0F * a[2] * a[3] * heights.first + (4.0F * b[2] * b[3] * heights.second - common);
  return between(common / whole, R{}, splat<R>(1));
}

template <class R>
struct in_footprint {
  R along;
  R across;
};

/// Where a point lies from a box's centre, along the box's own axes.
template <class R>
STRIDA_FORMULA in_footprint<R> seen_from(const R (&box)[9], R x, R y) {
  return {exact_product(x - box[0], box[4]) + exact_product(y - box[1], box[5]),
          exact_product(y - box[1], box[4]) - exact_product(x - box[0], box[5])};
}

/// Whether a point lies in a box. Its top and bottom count, and its sides do not.
template <class R>
STRIDA_FORMULA auto contains(const R (&box)[9], R x, R y, R z) {
  const auto [along, across] = seen_from(box, x, y);
  const auto lengthwise = abs(along) < box[2];
  const auto sideways = abs(across) < box[3];
  return lengthwise & sideways & (z >= box[7]) & (z <= box[8]);
}

template <class R>
STRIDA_FORMULA auto may_overlap(box_centres, const R (&a)[4], const R (&b)[4]) {
  return exact_product(a[0] - b[0], a[0] - b[0]) + exact_product(a[1] - b[1], a[1] - b[1]) <= a[2];
}

template <class R>
STRIDA_FORMULA R overlap(box_centres kind, const R (&a)[4], const R (&b)[4]) {
  return may_overlap(kind, a, b) ? splat<R>(1) : R{};
}
