// A custom operator can pass only tensors, so a voxel map crosses to Python as its arrays.

#include "binding.hpp"

namespace binding::voxels_calls {
namespace {

constexpr arguments args{"voxelization"};

using triple = std::array<double, 3>;
using bounds = std::array<double, 6>;

strida::voxel_options options_of(const triple& size, const bounds& r) {
  strida::voxel_options options{};
  narrow(size, options.voxel_size);
  narrow(r, options.range);
  return options;
}

void coordinates(place where, const output& out, const input& points, triple size, bounds range) {
  args.with_real("points", points, [&]<class T>(T) {
    strida::assign(
        executor_at(where), args.view<std::int32_t, 2>("out", out),
        strida::voxel_coordinates(args.view<T, 2>("points", points), options_of(size, range)));
  });
}

/// The sites (V, 4), where each voxel's points begin in the list of points, and that list.
nb::tuple make_map(place where, const input& points, triple size, bounds range, std::int64_t most) {
  strida::voxel_options options = options_of(size, range);
  options.max_voxels = std::min(most, options.max_voxels);
  const auto map = without_gil(where, [&](executor& ex) {
    strida::voxel_map<executor::space> grouped;
    args.with_real("points", points, [&]<class T>(T) {
      grouped = strida::voxelize(ex, args.view<T, 2>("points", points), options);
    });
    return grouped;
  });
  const auto& arrays = strida::detail::storage_access::storage(*map);
  return nb::make_tuple(map.lend(arrays.sites.coordinates()), map.lend(arrays.begin.view()),
                        map.lend(arrays.points.view()));
}

/// Calls use(expression, the view of `result`), which is a mean if that has two axes.
template <class T, class Features, class Result, class Use>
void with_features(const Features& features, const Result& result, const input& begin,
                   const input& points, std::int64_t most, const Use& use) {
  namespace detail = strida::detail;
  const auto run = [&]<int Rank>(const auto& op, std::integral_constant<int, Rank>) {
    const auto y = args.view<T, Rank>("out", result);
    use(detail::make_typed_operation<T, T>(op, y.shape(), features,
                                           args.view<std::int32_t, 1>("map", begin),
                                           args.view<std::int32_t, 1>("map", points)),
        y);
  };
  if (result.ndim() == 2)
    return run(detail::voxel_mean_op<T>{{}, most}, std::integral_constant<int, 2>{});
  run(detail::voxel_points_op<T>{}, std::integral_constant<int, 3>{});
}

void forward(place where, const output& out, const input& features, const input& begin,
             const input& points, std::int64_t most, bool) {
  args.with_real("points", features, [&]<class T>(T) {
    with_features<T>(args.view<T, 2>("points", features), out, begin, points, most,
                     [&](const auto& grouped, const auto& y) {
                       strida::assign(executor_at(where), y, grouped);
                     });
  });
}

void backward(place where, const output& d_features, const input& d_out, const input& begin,
              const input& points, std::int64_t most, bool) {
  args.with_real("d_out", d_out, [&]<class T>(T) {
    with_features<T>(unread_input(args.view<T, 2>("d_points", d_features), d_out), d_out, begin,
                     points, most, [&](const auto& grouped, const auto& dy) {
                       strida::backward(executor_at(where), grouped, dy);
                     });
  });
}

const registration registered([](nb::module_& scope) {
  define(scope, "voxel_coordinates", coordinates);
  scope.def("voxel_map", make_map);
  define(scope, "voxel_features", forward);
  define(scope, "voxel_features_backward", backward);
});

}  // namespace
}  // namespace binding::voxels_calls
