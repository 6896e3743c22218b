#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime::point_records {
namespace {

constexpr element_type index_type = type_of<std::int32_t>;

const input points{"points", real_types, {2, 3}};
const input queries{"queries", real_types, {2, 3}};
const option how_many = computed(count_option("count"));

/// With their counts, clouds are stacked as (N, 3).
input counts_of(const char* name) {
  return {.name = name, .types = {index_type}, .ranks = {1}, .optional = true};
}

template <class T>
auto stack_of(const arguments& given, const char* rows, const char* counts) {
  if (!given.has(counts)) given.fail(counts, "an array, for stacked clouds", "none");
  return stacked(read<T, 2>(given, rows), read<std::int32_t, 1>(given, counts));
}

bool is_stacked(const arguments& given) { return given.has("counts"); }

void sample(const arguments& given, forward_pass& pass) {
  const std::int64_t count = given.integer("count").number();
  real_types.dispatch(given.input("points").type, [&]<class T>(T) {
    is_stacked(given)
        ? pass.store(0, farthest_points(stack_of<T>(given, "points", "counts"), count))
        : pass.store(0, farthest_points(read<T, 3>(given, "points"), count));
  });
}

const registration farthest({
    .name = "farthest_points",
    .inputs = {points, counts_of("counts")},
    .options = {how_many},
    .describe = [](const arguments& given) -> std::vector<tensor_spec> {
      return {{index_type,
               {given.input(is_stacked(given) ? "counts" : "points").shape[0],
                given.integer("count")}}};
    },
    .forward = sample,
});

const std::vector<input> search_inputs{points, queries, counts_of("counts"),
                                       counts_of("query_counts")};

tensor_spec for_each_query(const arguments& given, element_type type, length count) {
  if (given.has("query_counts") && !is_stacked(given))
    given.fail("counts", "an array, for stacked clouds", "none");
  lengths shape = given.input("queries").shape;
  shape[shape.size() - 1] = count;
  return {type, shape};
}

std::vector<tensor_spec> describe_lists(const arguments& given) {
  return {for_each_query(given, index_type, given.integer("count"))};
}

/// Calls search(points, queries).
template <class Search>
void with_clouds(const arguments& given, const Search& search) {
  real_types.dispatch(given.input("points").type, [&]<class T>(T) {
    is_stacked(given) ? search(stack_of<T>(given, "points", "counts"),
                               stack_of<T>(given, "queries", "query_counts"))
                      : search(read<T, 3>(given, "points"), read<T, 3>(given, "queries"));
  });
}

const registration nearest({
    .name = "knn",
    .inputs = search_inputs,
    .options = {how_many},
    .describe = describe_lists,
    .forward =
        [](const arguments& given, forward_pass& pass) {
          with_clouds(given, [&](const auto& all, const auto& asked) {
            pass.store(0, knn(all, asked, given.integer("count").number()));
          });
        },
});

const registration in_ball({
    .name = "ball_query",
    .inputs = search_inputs,
    .options = {how_many, computed({"radius", option::form::real}),
                computed({"min_radius", option::form::real})},
    .describe = describe_lists,
    .forward =
        [](const arguments& given, forward_pass& pass) {
          const ball_query_options options{given.real("radius"), given.integer("count").number(),
                                           given.real("min_radius")};
          with_clouds(given, [&](const auto& all, const auto& asked) {
            pass.store(0, ball_query(all, asked, options));
          });
        },
});

const registration three_nearest({
    .name = "three_nn",
    // The distances depend on the clouds, so a transform that asks for their derivative is refused.
    .inputs = {{"points", real_types, {2, 3}, dependence::nonlinear},
               {"queries", real_types, {2, 3}, dependence::nonlinear},
               counts_of("counts"),
               counts_of("query_counts")},
    .results = {"distances", "indices"},
    .describe = [](const arguments& given) -> std::vector<tensor_spec> {
      return {for_each_query(given, given.input("queries").type, 3),
              for_each_query(given, index_type, 3)};
    },
    .forward =
        [](const arguments& given, forward_pass& pass) {
          with_clouds(given, [&](const auto& all, const auto& asked) {
            const auto found = three_nn(pass.start(), all, asked);
            pass.store(0, found.values.view());
            pass.store(1, found.indices.view());
          });
        },
});

const registration renumbering({
    .name = "stack_indices",
    .title = [](const arguments&) { return detail::stack_indices_op::name; },
    .inputs = {{"indices", {index_type}, {2}},
               {"counts", {index_type}, {1}},
               {"query_counts", {index_type}, {1}}},
    .options = {computed(count_option("rows")), {"to_clouds", option::form::flag}},
    .describe = [](const arguments& given) -> std::vector<tensor_spec> {
      return {{index_type, given.input("indices").shape}};
    },
    .forward =
        [](const arguments& given, forward_pass& pass) {
          pass.store(0, detail::stack_indices(
                            {{}, given.integer("rows").number(), given.flag("to_clouds")},
                            read<std::int32_t, 2>(given, "indices"),
                            read<std::int32_t, 1>(given, "counts"),
                            read<std::int32_t, 1>(given, "query_counts")));
        },
});

// Features are (B, C, N), or stacked as (N, C).
const input features{"features", floating_types, {2, 3}, dependence::linear, 1};
const input indices{"indices", {index_type}, {2, 3}};

std::vector<tensor_spec> describe_groups(const arguments& given) {
  const array& values = given.input("features");
  const array& places = given.input("indices");
  check_form(given, "indices", places, index_type, values.rank());
  lengths shape{places.shape[0], values.shape[1]};
  for (int axis = 1; axis < places.rank(); ++axis) shape.push_back(places.shape[axis]);
  return {{values.type, shape}};
}

template <class Pass>
void group(const arguments& given, Pass& pass) {
  floating_types.dispatch(given.input("features").type, [&]<class T>(T) {
    dispatch_rank<2, 3>(given.input("features"), [&]<int Rank>(rank<Rank>) {
      const auto places = read<std::int32_t, Rank>(given, "indices");
      pass.evaluate([&](const auto& values) { return group_points(values, places); },
                    variable<T, Rank>{"features"});
    });
  });
}

const registration grouped({
    .name = "group_points",
    .inputs = {features, indices},
    .stacks_along = 1,
    .describe = describe_groups,
    .forward = group<forward_pass>,
    .backward = group<backward_pass>,
});

template <class Pass>
void blend(const arguments& given, Pass& pass) {
  real_types.dispatch(given.input("features").type, [&]<class T>(T) {
    dispatch_rank<2, 3>(given.input("features"), [&]<int Rank>(rank<Rank>) {
      const auto places = read<std::int32_t, Rank>(given, "indices");
      const auto weights = read<T, Rank>(given, "weights");
      pass.evaluate([&](const auto& values) { return three_interpolate(values, places, weights); },
                    variable<T, Rank>{"features"});
    });
  });
}

const registration blended({
    .name = "three_interpolate",
    .inputs = {{"features", real_types, {2, 3}, dependence::linear, 1},
               indices,
               {"weights", real_types, {2, 3}}},
    .stacks_along = 1,
    .describe = [](const arguments& given) -> std::vector<tensor_spec> {
      const tensor_spec groups = describe_groups(given)[0];
      const lengths& shape = groups.shape;
      return {{groups.type, shape.size() == 3 ? lengths{shape[0], shape[1]}
                                              : lengths{shape[0], shape[1], shape[2]}}};
    },
    .forward = blend<forward_pass>,
    .backward = blend<backward_pass>,
});

}  // namespace
}  // namespace strida::runtime::point_records
