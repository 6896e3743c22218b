// clang-format off
#include <strida/cpu/kernels/sampling/grid_sample/taps.inl>
#include <strida/cpu/kernels/sampling/grid_sample/blend.inl>
#include <strida/cpu/kernels/sampling/grid_sample/across_points.inl>
#include <strida/cpu/kernels/sampling/grid_sample/across_channels.inl>
#include <strida/cpu/kernels/sampling/grid_sample/scatter.inl>
#include <strida/cpu/kernels/sampling/grid_sample/volume.inl>
// clang-format on

template <class R, int Taps, bool Derivatives = false>
inline constexpr tap_listing<R> listing{Taps, lanes<R>,
                                        max_chunk_points / lanes<R> * sizeof(tap_group<R, Taps>),
                                        fill_taps<Derivatives, R, Taps>};

// By interpolation: bilinear, nearest, bicubic.

template <class T, class R>
inline constexpr sample_passes<T, R> sampling[3]{
    {listing<R, 2>, sample_across_channels<T, R, 2>, nullptr},
    {listing<R, 1>, sample_across_channels<T, R, 1>, nullptr},
    {listing<R, 4>, sample_across_channels<T, R, 4>, sample_across_points<T, R, 4>}};

template <class T, class R>
inline constexpr grid_gradient_passes<T, R> grid_gradients[3]{
    {listing<R, 2, true>, grid_gradient_across_channels<T, R, 2>, nullptr},
    {},
    {listing<R, 4, true>, grid_gradient_across_channels<T, R, 4>,
     grid_gradient_across_points<T, R, 4>}};

template <class R>
inline constexpr scatter_passes<R> scattering[3]{
    {listing<R, 2>, rows_touched<R, 2>, scatter_to_band<R, 2>},
    {listing<R, 1>, rows_touched<R, 1>, scatter_to_band<R, 1>},
    {listing<R, 4>, rows_touched<R, 4>, scatter_to_band<R, 4>}};
