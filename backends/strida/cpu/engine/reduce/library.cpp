#include <strida/cpu/engine/reduce/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct reduce_kernels<sum_reducer<float>>;
template struct reduce_kernels<product_reducer<float>>;
template struct reduce_kernels<extreme_reducer<float, fn::minimum>>;
template struct reduce_kernels<extreme_reducer<float, fn::maximum>>;
template struct reduce_kernels<position_reducer<float, fn::minimum>>;
template struct reduce_kernels<position_reducer<float, fn::maximum>>;
template struct reduce_kernels<sum_reducer<double>>;
template struct reduce_kernels<product_reducer<double>>;
template struct reduce_kernels<extreme_reducer<double, fn::minimum>>;
template struct reduce_kernels<extreme_reducer<double, fn::maximum>>;
template struct reduce_kernels<position_reducer<double, fn::minimum>>;
template struct reduce_kernels<position_reducer<double, fn::maximum>>;
template struct reduce_kernels<extreme_reducer<int, fn::minimum>>;
template struct reduce_kernels<extreme_reducer<int, fn::maximum>>;
template struct reduce_kernels<position_reducer<int, fn::minimum>>;
template struct reduce_kernels<position_reducer<int, fn::maximum>>;
template struct reduce_kernels<sum_reducer<int64_t>>;
template struct reduce_kernels<product_reducer<int64_t>>;
template struct reduce_kernels<extreme_reducer<int64_t, fn::minimum>>;
template struct reduce_kernels<extreme_reducer<int64_t, fn::maximum>>;
template struct reduce_kernels<position_reducer<int64_t, fn::minimum>>;
template struct reduce_kernels<position_reducer<int64_t, fn::maximum>>;
template struct reduce_kernels<sum_reducer<std::uint64_t>>;
template struct reduce_kernels<product_reducer<std::uint64_t>>;
template struct reduce_kernels<extreme_reducer<std::uint64_t, fn::minimum>>;
template struct reduce_kernels<extreme_reducer<std::uint64_t, fn::maximum>>;
template struct reduce_kernels<position_reducer<std::uint64_t, fn::minimum>>;
template struct reduce_kernels<position_reducer<std::uint64_t, fn::maximum>>;

}  // namespace strida::detail::STRIDA_CPU
