#pragma once

#include <strida/cpu/engine/pointwise.hpp>
#include <strida/cpu/engine/reduce/interface.hpp>

namespace strida::detail::STRIDA_CPU {

template <class Reducer, class Target, class Flat, int Rank>
void reduce_into(context& ctx, const Reducer& reducer, const Target& target, const Flat& flat,
                 const dims<Rank>& shape) {
  using input = typename Reducer::input;
  using kernels = reduce_kernels<Reducer>;
  if constexpr (std::is_same_v<Flat, view<const input, Rank>> &&
                requires { requires is_fused_result<decltype(target.epilogue)>; }) {
    if (target.out.size() == 1 && flat.shape() == shape && flat.size() > 0 &&
        flat.size() <= one_row_elements && is_row_major(flat)) {
      *target.out.data() = convert<typename decltype(target.out)::value_type>(
          reducer.finish(kernels::fold_row(ctx, flat.data(), flat.size())));
      return;
    }
  }
  const auto in = make_source<input>(ctx, flat, shape);
  const auto out = make_sink<typename Reducer::result>(ctx, target);
  const auto numbering =
      dense_view<host_space, const char>(nullptr, reduced_extents(shape, out.shape));
  kernels::reduce(ctx, reducer,
                  {in.body, out.body, Rank, shape.data(), out.shape.data(), out.out,
                   finds_position<Reducer> ? operand_of(numbering) : strided_operand{}});
}

}  // namespace strida::detail::STRIDA_CPU
