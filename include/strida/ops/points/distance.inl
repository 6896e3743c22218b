/// Each step is rounded by itself, in this order, so that every backend meets the same ties. The
/// result never falls as a step grows, so the gaps to a box bound the distance to a point in it.
template <class R>
STRIDA_FORMULA R squared_length(R x, R y, R z) {
  return rounded(exact_product(x, x) + exact_product(y, y)) + exact_product(z, z);
}

/// The same sum, one axis at a time.
template <class R>
STRIDA_FORMULA R plus_square(R sum, R step) {
  return rounded(sum + exact_product(step, step));
}
