// Losses whose steps share their exponentials, which a tree of the elementary functions would
// compute again for each use.

/// With p the sigmoid of z, the probability that a logit gives the right answer.
template <class R>
struct focal_terms {
  R right;     // p
  R wrong;     // 1 - p
  R surprise;  // -ln p, where p is at least the least normal float
  R focus;     // (1 - p)^gamma
};

template <class R>
STRIDA_FORMULA focal_terms<R> focal_terms_of(R z, R gamma) {
  const R e = exp(-abs(z));  // never overflows
  const R sum = rounded(1.0F + e);
  // ln(1 + e), where the quotient undoes the rounding of the sum.
  const R tail = sum == splat<R>(1) ? e : log(sum) * (e / rounded(sum - 1.0F));
  const R likelier = 1.0F / sum;
  // The bound keeps a gamma of 0 from meeting infinity.
  const R lead = lesser(greater(z, R{}), splat<R>(1e30));
  return {z < R{} ? e * likelier : likelier, z < R{} ? likelier : e * likelier,
          lesser(splat<R>(87.33654475055310), tail + greater(-z, R{})),
          exp(-gamma * (tail + lead))};
}

/// `is_target` is 1 in the target's column, and otherwise 0.
template <class R>
STRIDA_FORMULA R compute(fn::focal, R x, R is_target, R gamma, R alpha) {
  const focal_terms<R> terms = focal_terms_of(is_target > R{} ? x : -x, gamma);
  return (is_target > R{} ? alpha : 1.0F - alpha) * terms.focus * terms.surprise;
}

/// The bound on the logarithm does not stop the gradient.
template <class R>
STRIDA_FORMULA R compute(fn::partial<fn::focal, 0>, R g, R x, R is_target, R gamma, R alpha) {
  const focal_terms<R> terms = focal_terms_of(is_target > R{} ? x : -x, gamma);
  return g * (is_target > R{} ? -alpha : 1.0F - alpha) * terms.focus *
         (terms.wrong + gamma * terms.right * terms.surprise);
}
