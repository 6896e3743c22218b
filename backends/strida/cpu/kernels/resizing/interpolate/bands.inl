// The rows of a matrix. This is compiled for each set, since the baseline calls the C library to
// fuse.

template <class R>
void write_bands(const resize_axis<R>& rule, int64_t first, int64_t count,
                 typename band_matrix<R>::row* rows, R* weights) {
  const resize_axis<R> axis = rule;
  if (axis.nearest() && !axis.copies()) {
    for (int64_t i = 0; i < count; ++i) {
      weights[i] = 1;
      rows[i] = {axis.nearest_pixel(first + i), 1, weights + i};
    }
    return;
  }
  const bool linear = axis.mode == resize_mode::bilinear && !axis.antialias && !axis.copies();
  for (int64_t i = 0; i < count; ++i, weights += axis.max_taps) {
    // Away from the edges nothing is clamped, which is several times quicker.
    const R u = linear ? axis.position(first + i) : -1;
    if (const auto left = static_cast<int64_t>(u); u >= 0 && left >= 0 && left + 1 < axis.inputs)
        [[likely]] {
      weights[1] = u - static_cast<R>(left);
      weights[0] = 1 - weights[1];
      rows[i] = {left, 2, weights};
    } else {
      rows[i] = band_of(rule, first + i, weights);
    }
  }
}
