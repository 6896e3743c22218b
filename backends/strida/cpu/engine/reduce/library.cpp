#include <strida/cpu/engine/reduce/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct reduce_kernels<sum_reducer<float>>;
template struct reduce_kernels<extreme_reducer<float, fn::minimum>>;
template struct reduce_kernels<extreme_reducer<float, fn::maximum>>;
template struct reduce_kernels<position_reducer<float, fn::minimum>>;
template struct reduce_kernels<position_reducer<float, fn::maximum>>;
template struct reduce_kernels<sum_reducer<double>>;
template struct reduce_kernels<extreme_reducer<double, fn::minimum>>;
template struct reduce_kernels<extreme_reducer<double, fn::maximum>>;
template struct reduce_kernels<position_reducer<double, fn::minimum>>;
template struct reduce_kernels<position_reducer<double, fn::maximum>>;
template struct reduce_kernels<sum_reducer<int>>;
template struct reduce_kernels<extreme_reducer<int, fn::minimum>>;
template struct reduce_kernels<extreme_reducer<int, fn::maximum>>;
template struct reduce_kernels<position_reducer<int, fn::minimum>>;
template struct reduce_kernels<position_reducer<int, fn::maximum>>;
template struct reduce_kernels<sum_reducer<long>>;
template struct reduce_kernels<extreme_reducer<long, fn::minimum>>;
template struct reduce_kernels<extreme_reducer<long, fn::maximum>>;
template struct reduce_kernels<position_reducer<long, fn::minimum>>;
template struct reduce_kernels<position_reducer<long, fn::maximum>>;
template struct reduce_kernels<sum_reducer<long long>>;
template struct reduce_kernels<extreme_reducer<long long, fn::minimum>>;
template struct reduce_kernels<extreme_reducer<long long, fn::maximum>>;
template struct reduce_kernels<position_reducer<long long, fn::minimum>>;
template struct reduce_kernels<position_reducer<long long, fn::maximum>>;

}  // namespace strida::detail::STRIDA_CPU
