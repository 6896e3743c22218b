#pragma once

// Views of Thrust device vectors, and iterators for its algorithms.

#include <thrust/device_vector.h>

#include <strida/cuda/executor.hpp>
#include <strida/interop/iterators.hpp>
#include <type_traits>

namespace strida {
namespace detail {

template <class Vector>
concept device_vector = std::is_same_v<
    std::remove_const_t<Vector>,
    thrust::device_vector<typename Vector::value_type, typename Vector::allocator_type>>;

}  // namespace detail

/// The elements of a Thrust device vector under a row-major shape, which must have as many.
template <detail::device_vector Vector, int Rank>
auto make_view(Vector& vector, const detail::any_integer (&shape)[Rank]) {
  return make_view<strida::cuda::space>(thrust::raw_pointer_cast(vector.data()), {vector.size()})
      .reshape(shape);
}

/// All the elements of a Thrust device vector, along one axis.
template <detail::device_vector Vector>
auto make_view(Vector& vector) {
  return make_view(vector, {vector.size()});
}

}  // namespace strida
