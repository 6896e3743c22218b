// A custom operator can pass only tensors, so the neighbour map crosses to Python as its arrays.

#include "binding.hpp"

namespace binding::sparse_calls {
namespace {

constexpr arguments args{"sparse_max_pool3d"};

using triple = std::array<std::int64_t, 3>;

using links = std::array<input, 4>;  // each output's inputs, then each input's outputs

/// The pooled coordinates (M, 4), and the four `links`.
nb::tuple make_map(place where, const input& coordinates, std::array<std::int64_t, 4> shape,
                   triple kernel, triple stride, triple padding, triple dilation) {
  const auto map = without_gil(where, [&](executor& ex) {
    const strida::dims<4> grid{shape[0], shape[1], shape[2], shape[3]};
    const auto sites =
        coordinates.dtype() == dtype_of<std::int32_t>()
            ? strida::make_sites(ex, args.view<std::int32_t, 2>("indices", coordinates), grid)
            : strida::make_sites(ex, args.view<std::int64_t, 2>("indices", coordinates), grid);
    const auto dims = [](const triple& t) { return strida::dims<3>{t[0], t[1], t[2]}; };
    return strida::make_pool_map(ex, sites,
                                 {dims(kernel), dims(stride), dims(padding), dims(dilation)});
  });
  const auto& arrays = strida::detail::storage_access::storage(*map);
  return nb::make_tuple(
      map.lend(arrays.output.coordinates()), map.lend(arrays.inputs_of.begin.view()),
      map.lend(arrays.inputs_of.rows.view()), map.lend(arrays.outputs_of.begin.view()),
      map.lend(arrays.outputs_of.rows.view()));
}

template <class Values>
auto pooled(const Values& values, const links& map) {
  const auto list = [&](int index) { return args.view<std::int32_t, 1>("map", map[index]); };
  return strida::detail::pool_over<executor::space>(values, {{},
                                                             {list(0).data(), list(1).data()},
                                                             {list(2).data(), list(3).data()},
                                                             list(2).size() - 1,
                                                             list(0).size() - 1});
}

void forward(place where, const output& out, const input& values, const links& map) {
  args.with_type("values", values, [&]<class T>(T) {
    strida::assign(executor_at(where), args.view<T, 2>("out", out),
                   pooled(args.view<T, 2>("values", values), map));
  });
}

void backward(place where, const output& d_values, const input& d_out, const input& values,
              const links& map) {
  args.with_type("values", values, [&]<class T>(T) {
    const auto marked = args.marked<T, 2>("values", values, d_values);
    strida::backward(executor_at(where), pooled(marked, map), args.view<T, 2>("d_out", d_out));
  });
}

const registration registered([](nb::module_& scope) {
  scope.def("pool_map", make_map);
  define(scope, "sparse_max_pool3d", forward);
  define(scope, "sparse_max_pool3d_backward", backward);
});

}  // namespace
}  // namespace binding::sparse_calls
