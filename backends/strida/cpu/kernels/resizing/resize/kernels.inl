// clang-format off
#include <strida/cpu/kernels/resizing/resize/filter.inl>
#include <strida/cpu/kernels/resizing/resize/column_taps.inl>
// clang-format on

template <class R>
inline constexpr resize_passes<R> passes{lanes<R>, filter<R>, column_taps<R>::make,
                                         column_taps<R>::run};
