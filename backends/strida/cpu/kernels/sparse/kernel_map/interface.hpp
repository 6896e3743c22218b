#pragma once

#include <strida/cpu/engine/context.hpp>
#include <strida/ops/sparse/kernel_map.hpp>

namespace strida::detail::STRIDA_CPU {

void build_kernel_map(context& ctx, const site_list& inputs, const site_window& window,
                      kernel_map<host_space>& map);

}  // namespace strida::detail::STRIDA_CPU

#if !defined(STRIDA_CPU_COMPILED)
#include <strida/cpu/kernels/sparse/kernel_map/schedule.hpp>
#endif
