#pragma once

// Moves runs of channels between a sparse array and a dense one.

#include <strida/gpu/engine/pointwise.hpp>
#include <strida/ops/sparse/sparse_sites.hpp>

namespace strida::detail::gpu {

template <class Shape, int Axis>
using along = run_shape<typename Shape::index, Shape::width, Axis>;

template <class Real, class Shape, class Dense, class Target>
struct gather_sites_body {
  using index = typename Shape::index;
  site_list sites;
  reader<Real, along<Shape, 4>, 5, Dense> dense;
  writer<Shape, Target> out;

  STRIDA_KERNEL void operator()(const registers<index, 2>& at, int length) const {
    const dims<4> site = sites.site(at[0]);
    registers<index, 5> cell{0, 0, 0, 0, at[1]};
    STRIDA_UNROLL
    for (int axis = 0; axis < 4; ++axis) cell[axis] = static_cast<index>(site[axis]);
    out(at, length, sites.has_cell(at[0]) ? dense(cell, length) : registers<Real, Shape::width>{});
  }
};

template <class Real, class Gpu, class Dense, class Target>
void gather_sites(context<Gpu>& ctx, const site_list& sites, const Dense& dense,
                  const Target& target) {
  const bool fits = fits_narrow(sites.shape, dense, target);
  with_run_shape<packet_width<typename decltype(target.out)::value_type>, 1>(
      fits, [&]<class Shape>(Shape) {
        for_each_run<Shape>(ctx, target.out.shape(), target.out.strides(),
                            gather_sites_body<Real, Shape, Dense, Target>{sites, dense, target});
      });
}

/// Writes 1 + its row into each site's cell.
struct mark_cells_body {
  site_list sites;
  int32_t* cells;

  STRIDA_KERNEL void operator()(int64_t i) const {
    if (sites.keys[i] != no_key) cells[sites.keys[i]] = sites.rows[i] + 1;
  }
};

template <class Real, class Shape, class Values, class Target>
struct fill_cells_body {
  dims<4> shape;
  const int32_t* cells;
  reader<Real, along<Shape, 1>, 2, Values> values;
  writer<Shape, Target> out;

  STRIDA_KERNEL void operator()(const registers<typename Shape::index, 5>& at, int length) const {
    const int32_t row = cells[site_key({at[0], at[1], at[2], at[3]}, shape)] - 1;
    out(at, length, row < 0 ? registers<Real, Shape::width>{} : values({row, at[4]}, length));
  }
};

template <class Real, class Gpu, class Values, class Target>
void scatter_sites(context<Gpu>& ctx, const site_list& sites, const Values& values,
                   const Target& target) {
  auto* const cells = ctx.template take_zeros<int32_t>(product(sites.shape));
  ctx.for_each_index(sites.count, mark_cells_body{sites, cells});
  with_run_shape<packet_width<typename decltype(target.out)::value_type>, 4>(
      fits_narrow(values, target), [&]<class Shape>(Shape) {
        for_each_run<Shape>(
            ctx, target.out.shape(), target.out.strides(),
            fill_cells_body<Real, Shape, Values, Target>{sites.shape, cells, values, target});
      });
}

template <class Gpu, class Real, class Out, class Epilogue, class Dense>
void forward(context<Gpu>& ctx, const to_sparse_op& op,
             const destination<Real, Out, Epilogue>& target, Dense& dense) {
  gather_sites<Real>(ctx, op.sites, flatten(ctx, dense), target);
}

template <class Gpu, class Upstream, class Targets, class Dense>
void adjoint(context<Gpu>& ctx, const to_sparse_op& op, const dims<2>&, const Upstream& d_out,
             const Targets& targets, Dense&) {
  scatter_sites<real_t<Dense&>>(ctx, op.sites, d_out, item<0>(targets));
}

template <class Gpu, class Real, class Out, class Epilogue, class Values>
void forward(context<Gpu>& ctx, const to_dense_op& op,
             const destination<Real, Out, Epilogue>& target, Values& values) {
  scatter_sites<Real>(ctx, op.sites, flatten(ctx, values), target);
}

template <class Gpu, class Upstream, class Targets, class Values>
void adjoint(context<Gpu>& ctx, const to_dense_op& op, const dims<5>&, const Upstream& d_out,
             const Targets& targets, Values&) {
  gather_sites<real_t<Values&>>(ctx, op.sites, d_out, item<0>(targets));
}

}  // namespace strida::detail::gpu
