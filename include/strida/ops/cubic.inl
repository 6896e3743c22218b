// Keys' cubic convolution with A = -0.75, for the four pixels around a point `t` past the second.

template <class R>
STRIDA_FORMULA void cubic_weights(R t, R (&weight)[4]) {
  const R s = 1.0F - t;
  weight[0] = -0.75F * t * s * s;
  weight[1] = (1.25F * t - 2.25F) * t * t + 1.0F;
  weight[2] = (1.25F * s - 2.25F) * s * s + 1.0F;
  weight[3] = -0.75F * s * t * t;
}

/// The derivatives of the weights by `t`.
template <class R>
STRIDA_FORMULA void cubic_derivatives(R t, R (&derivative)[4]) {
  const R s = 1.0F - t;
  derivative[0] = (2.25F * t - 0.75F) * s;
  derivative[1] = (3.75F * t - 4.5F) * t;
  derivative[2] = (4.5F - 3.75F * s) * s;
  derivative[3] = (0.75F - 2.25F * s) * t;
}
