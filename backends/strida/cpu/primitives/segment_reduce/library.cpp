#include <strida/cpu/primitives/segment_reduce/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct segment_reduce_kernel<float, sum_fold<float>>;
template struct segment_reduce_kernel<float, extreme_fold<float, nans::skip, ties::all>>;
template struct segment_reduce_kernel<float, extreme_fold<float, nans::skip, ties::first>>;
template struct segment_reduce_kernel<float, extreme_fold<float, nans::propagate, ties::all>>;
template struct segment_reduce_kernel<float, extreme_fold<float, nans::propagate, ties::first>>;

template struct segment_reduce_kernel<half, sum_fold<float>>;
template struct segment_reduce_kernel<half, extreme_fold<float, nans::skip, ties::all>>;
template struct segment_reduce_kernel<half, extreme_fold<float, nans::skip, ties::first>>;
template struct segment_reduce_kernel<half, extreme_fold<float, nans::propagate, ties::all>>;
template struct segment_reduce_kernel<half, extreme_fold<float, nans::propagate, ties::first>>;

template struct segment_reduce_kernel<bfloat16, sum_fold<float>>;
template struct segment_reduce_kernel<bfloat16, extreme_fold<float, nans::skip, ties::all>>;
template struct segment_reduce_kernel<bfloat16, extreme_fold<float, nans::skip, ties::first>>;
template struct segment_reduce_kernel<bfloat16, extreme_fold<float, nans::propagate, ties::all>>;
template struct segment_reduce_kernel<bfloat16, extreme_fold<float, nans::propagate, ties::first>>;

template struct segment_reduce_kernel<double, sum_fold<double>>;
template struct segment_reduce_kernel<double, extreme_fold<double, nans::skip, ties::all>>;
template struct segment_reduce_kernel<double, extreme_fold<double, nans::skip, ties::first>>;
template struct segment_reduce_kernel<double, extreme_fold<double, nans::propagate, ties::all>>;
template struct segment_reduce_kernel<double, extreme_fold<double, nans::propagate, ties::first>>;

template struct segment_reduce_kernel<int64_t, sum_fold<int64_t>>;
template struct segment_reduce_kernel<int64_t, extreme_fold<int64_t, nans::skip, ties::all>>;
template struct segment_reduce_kernel<int64_t, extreme_fold<int64_t, nans::skip, ties::first>>;

}  // namespace strida::detail::STRIDA_CPU
