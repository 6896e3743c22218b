// clang-format off
#include <strida/cpu/kernels/resizing/interpolate/filter.inl>
#include <strida/cpu/kernels/resizing/interpolate/column_taps.inl>
// clang-format on

template <class R>
inline constexpr resize_passes<R> passes{lanes<R>, filter<R>, column_taps<R>::make,
                                         column_taps<R>::run};
