#pragma once

// The tensor cores and the asynchronous copies. Before sm_80 there are only products of half.

#include <cuda_pipeline_primitives.h>
#include <mma.h>

#include <strida/cuda/executor.hpp>
#include <strida/gpu/primitives/matrix_tile/shape.hpp>

namespace strida::detail::gpu {

template <>
struct matrix_unit<cuda_runtime> {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
  static constexpr bool from_sm_80 = false;
#else
  static constexpr bool from_sm_80 = true;
#endif
  template <class T>
  static constexpr bool takes = std::same_as<T, half> || (from_sm_80 && sizeof(T) < 8);
  template <class T>
  static constexpr bool copies_ahead = from_sm_80;

  STRIDA_KERNEL static void start_copy(void* to, const void* from) {
    __pipeline_memcpy_async(to, from, 16);
  }
  STRIDA_KERNEL static void commit_copies() { __pipeline_commit(); }
  template <int Pending>
  STRIDA_KERNEL static void wait_for_copies() {
    __pipeline_wait_prior(Pending);
  }

  template <bool RowsOuter, bool ColumnsOuter, class T, int Rows, int Columns>
  STRIDA_KERNEL static void add_products(float (&sums)[Rows][Columns][fragment_share],
                                         const operand_fragments<T>& a,
                                         const operand_fragments<T>& b, int columns, int /*lane*/) {
    namespace wmma = nvcuda::wmma;
    operand<wmma::matrix_a, T, RowsOuter> left[Rows];
    STRIDA_UNROLL
    for (int r = 0; r < Rows; ++r) load<RowsOuter>(left[r], a[r]);
    STRIDA_UNROLL
    for (int c = 0; c < Columns; ++c) {
      if (c > 0 && c >= columns) break;
      operand<wmma::matrix_b, T, !ColumnsOuter> right;
      load<ColumnsOuter>(right, b[c]);
      STRIDA_UNROLL
      for (int r = 0; r < Rows; ++r) {
        accumulator<T> total = as_fragment<T>(sums[r][c]);
        wmma::mma_sync(total, left[r], right, total);
        STRIDA_UNROLL
        for (int i = 0; i < fragment_share; ++i) sums[r][c][i] = total.x[i];
      }
    }
  }

  template <class T>
  STRIDA_KERNEL static void store(float* to, const float (&sums)[fragment_share], bool transposed,
                                  int /*lane*/) {
    namespace wmma = nvcuda::wmma;
    wmma::store_matrix_sync(to, as_fragment<T>(sums), fragment_side,
                            transposed ? wmma::mem_col_major : wmma::mem_row_major);
  }

 private:
  template <class T>
  struct native;

  template <class Use, class T, bool ByColumns>
  using operand = nvcuda::wmma::fragment<
      Use, 16, 16, slice_terms<T>, typename native<T>::precision,
      std::conditional_t<ByColumns, nvcuda::wmma::col_major, nvcuda::wmma::row_major>>;

  template <class T>
  using accumulator =
      nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, slice_terms<T>, float>;

  /// Each element goes back to the place that it came from, so their layout stays NVIDIA's.
  template <class T>
  STRIDA_KERNEL static accumulator<T> as_fragment(const float (&sums)[fragment_share]) {
    static_assert(accumulator<T>::num_elements == fragment_share);
    accumulator<T> total;
    STRIDA_UNROLL
    for (int i = 0; i < fragment_share; ++i) total.x[i] = sums[i];
    return total;
  }

  template <bool Outer, class Fragment, class T>
  STRIDA_KERNEL static void load(Fragment& to, const T* from) {
    nvcuda::wmma::load_matrix_sync(to, reinterpret_cast<const typename native<T>::stored*>(from),
                                   Outer ? fragment_side : slice_terms<T>);
    if constexpr (std::same_as<T, float>) native<T>::round(to);
  }
};

template <>
struct matrix_unit<cuda_runtime>::native<half> {
  using stored = ::__half;
  using precision = stored;
};

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
template <>
struct matrix_unit<cuda_runtime>::native<bfloat16> {
  using stored = ::__nv_bfloat16;
  using precision = stored;
};

template <>
struct matrix_unit<cuda_runtime>::native<float> {
  using stored = float;
  using precision = nvcuda::wmma::precision::tf32;

  template <class Fragment>
  STRIDA_KERNEL static void round(Fragment& values) {
    STRIDA_UNROLL
    for (int i = 0; i < Fragment::num_elements; ++i)
      values.x[i] = nvcuda::wmma::__float_to_tf32(values.x[i]);
  }
};
#endif

}  // namespace strida::detail::gpu
