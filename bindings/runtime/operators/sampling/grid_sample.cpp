#include "runtime/passes.hpp"

namespace strida::runtime {
namespace {

/// `grid_sample`, or with the names of directions its tangent.
template <class T, class Coordinate = T, class Pass, class... Names>
void sample_at_grid(const arguments& given, Pass& pass, Names... directions) {
  const grid_sample_options options{given.choice<interpolation>("mode"),
                                    given.choice<padding>("padding"), given.flag("align")};
  const auto formula = [&](const auto&... arrays) {
    if constexpr (sizeof...(arrays) == 2) {
      return grid_sample(arrays..., options);
    } else {
      return grid_sample_tangent(arrays..., options);
    }
  };
  dispatch_rank<4, 5>(given.input("input"), [&]<int Rank>(rank<Rank>) {
    using points = variable<Coordinate, Rank>;
    pass.evaluate(formula, variable<T, Rank>{"input"}, points{"grid"}, points{directions}...);
  });
}

}  // namespace

const record sampling{
    .name = "grid_sample",
    .inputs = {{"input", data_types, {4, 5}, dependence::linear, 0},
               {"grid", floating_types, {4, 5}, dependence::nonlinear, 0, "grid_sample_tangent"}},
    .options = {with_default(choice_option("mode", {"bilinear", "nearest", "bicubic"}),
                             grid_sample_options{}.mode),
                with_default(choice_option("padding", {"zeros", "border", "reflection"}),
                             grid_sample_options{}.padding),
                with_default(flag_option("align"), grid_sample_options{}.align_corners)},
    .stacks_along = 0,
    .describe = [](const arguments& given) -> tensor_specs {
      const array& images = given.input("input");
      const array& grid = given.input("grid");
      check_form(given, "grid", grid, grid.type, images.rank());
      return {{images.type, detail::grid_sample_shape<lengths>(images.shape, grid.shape)}};
    },
    .passes = over<pixel_types>([]<class T>(T, const arguments& given, auto& pass) {
      dispatch_coordinates<T>(given.input("grid"), [&]<class Coordinate>(Coordinate) {
        sample_at_grid<T, Coordinate>(given, pass);
      });
    }),
};

const record sampling_tangent =
    tangent_of(sampling, "direction", "grid_sample_second_tangent",
               over<real_types>([]<class T>(T, const arguments& given, auto& pass) {
                 sample_at_grid<T>(given, pass, "direction");
               }));

const record sampling_second_tangent =
    tangent_of(sampling_tangent, "second", nullptr,
               over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
                 sample_at_grid<T>(given, pass, "direction", "second");
               }));

const registration grid_sample_records[] = {sampling, sampling_tangent, sampling_second_tangent};

}  // namespace strida::runtime
