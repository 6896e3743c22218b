#include <strida/cpu/kernels/scans/cumsum/schedule.hpp>

namespace strida::detail::STRIDA_CPU {

template struct scan_kernels<sum_reducer<float>>;
template struct scan_kernels<product_reducer<float>>;
template struct scan_kernels<sum_reducer<double>>;
template struct scan_kernels<product_reducer<double>>;
template struct scan_kernels<sum_reducer<int64_t>>;
template struct scan_kernels<product_reducer<int64_t>>;
template struct scan_kernels<sum_reducer<std::uint64_t>>;
template struct scan_kernels<product_reducer<std::uint64_t>>;

}  // namespace strida::detail::STRIDA_CPU
