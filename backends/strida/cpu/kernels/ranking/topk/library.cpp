#include <strida/cpu/kernels/ranking/topk/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct topk_kernels<float>;
template struct topk_kernels<double>;
template struct topk_kernels<int32_t>;
template struct topk_kernels<int64_t>;
template struct topk_kernels<std::uint64_t>;

}  // namespace strida::detail::STRIDA_CPU
