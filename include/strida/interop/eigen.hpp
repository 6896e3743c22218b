#pragma once

// <strida/cuda/executor.hpp> makes these errors, and Eigen's host code has them.
#if defined(__NVCC__)
#pragma nv_diagnostic push
#pragma nv_diag_suppress 20011, 20013
#endif
#include <Eigen/Core>
#if defined(__NVCC__)
#pragma nv_diagnostic pop
#endif

#include <strida/core/view.hpp>
#include <type_traits>

namespace strida {

/// Views a matrix, an array, a map or a block of one as (rows, columns).
template <class Dense>
auto from_eigen(Dense&& dense) {
  using type = std::remove_cvref_t<Dense>;
  static_assert((int{type::Flags} & int{Eigen::DirectAccessBit}) != 0,
                "strida::from_eigen: the expression has no memory of its own");
  static_assert(
      std::is_lvalue_reference_v<Dense> || !std::is_base_of_v<Eigen::PlainObjectBase<type>, type>,
      "strida::from_eigen: a temporary matrix would be freed too early; give it a name");
  return make_view(dense.data(), {dense.rows(), dense.cols()},
                   {dense.rowStride(), dense.colStride()});
}

/// Gives an `Eigen::Map` that borrows `array` (rows, columns), on its own strides.
template <class T>
auto to_eigen(const view<T, 2>& array) {
  using matrix =
      Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const matrix, matrix>, Eigen::Unaligned,
                    strides>(array.data(), array.extent(0), array.extent(1),
                             strides(array.stride(0), array.stride(1)));
}

}  // namespace strida
