#include <cstdint>

#include "runtime/passes.hpp"

namespace strida::runtime {
namespace {

/// With their counts, clouds are stacked as (N, 3).
input cloud_counts(const char* name) { return optional_input(name, type_of<std::int32_t>, 1); }

std::vector<input> search_inputs(dependence role = dependence::constant) {
  return {{"points", data_types, {2, 3}, role},
          {"queries", data_types, {2, 3}, role},
          cloud_counts("counts"),
          cloud_counts("query_counts")};
}

lengths shape_for_queries(const arguments& given, length count) {
  return detail::neighbours_shape<lengths>(given.shape("queries"), count);
}

tensor_spec for_each_query(const arguments& given, element_type type, length count) {
  if (given.has("query_counts") && !given.has("counts"))
    given.fail("counts", "an array, for stacked clouds", "none");
  return {type, shape_for_queries(given, count)};
}

tensor_specs describe_neighbours(const arguments& given) {
  return {for_each_query(given, type_of<std::int32_t>, given.integer("count"))};
}

template <class T>
auto read_stack(const arguments& given, const char* rows, const char* counts) {
  if (!given.has(counts)) given.fail(counts, "an array, for stacked clouds", "none");
  return stacked(read<T, 2>(given, rows), read<std::int32_t, 1>(given, counts));
}

/// Calls use(), or use(starts) if they are given.
template <class Use>
void with_starts(const arguments& given, const Use& use) {
  given.has("starts") ? use(read<std::int64_t, 1>(given, "starts")) : use();
}

/// Stores a search's distances, and its indices.
template <class T, class Search>
void store_nearest(forward_pass& pass, const Search& nearest) {
  const auto distances = pass.output<T>(0, nearest.shape());
  const auto indices = pass.output<std::int32_t>(1, nearest.shape());
  detail::fill_nearest(pass.start(), distances, indices, nearest);
}

tensor_specs describe_nearest(const arguments& given, length count) {
  return {for_each_query(given, given.input("queries").type, count),
          for_each_query(given, type_of<std::int32_t>, count)};
}

/// Calls search(points, queries).
template <class T, class Search>
void with_clouds(const arguments& given, const Search& search) {
  given.has("counts") ? search(read_stack<T>(given, "points", "counts"),
                               read_stack<T>(given, "queries", "query_counts"))
                      : search(read<T, 3>(given, "points"), read<T, 3>(given, "queries"));
}

std::vector<input> indexed_inputs(dependence role) {
  return {{"points", data_types, {3}, role},
          {"queries", data_types, {3}, role},
          {"tree", int32_only, {1}}};
}

/// A search ignores a tree that was not made for such points by this release, and builds its own.
template <class T>
detail::indexed_clouds<view<const T, 3, space>> read_indexed(const arguments& given) {
  const auto tree = read<std::int32_t, 1>(given, "tree");
  return {read<T, 3>(given, "points"), {tree.data(), tree.stride(0) == 1 ? tree.size() : 0}};
}

ball_query_options ball_of(const arguments& given) {
  return {given.real("radius"), given.number("count"), given.real("min_radius")};
}

std::vector<option> ball_options() {
  return {computed(count_option("count")), computed(real_option("radius")),
          with_default(computed(real_option("min_radius")), ball_query_options{0, 0}.min_radius)};
}

}  // namespace

const registration search_tree_record({
    .name = "search_tree",
    .title = "make_search_index",
    .inputs = {{"points", data_types, {3}}},
    .results = {"tree"},
    .describe = [](const arguments& given) -> tensor_specs {
      return {{type_of<std::int32_t>, {given.unknown_length()}}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const auto points = detail::checked_points<3>("make_search_index", "points",
                                                    read<T, 3>(given, "points"), detail::any_width);
      const auto tree = detail::kept_tree<T>(pass.start(), points);
      pass.store(0, tree.view());
    }),
});

const registration knn_in_tree_record({
    .name = "knn_in_tree",
    .title = "knn",
    .inputs = indexed_inputs(dependence::nonlinear),
    .options = {computed(count_option("count"))},
    .results = {"distances", "indices"},
    .describe = [](const arguments& given) -> tensor_specs {
      const lengths shape = shape_for_queries(given, given.integer("count"));
      return {{given.input("queries").type, shape}, {type_of<std::int32_t>, shape}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      store_nearest<T>(
          pass, knn(read_indexed<T>(given), read<T, 3>(given, "queries"), given.number("count")));
    }),
    .refuses_gradients = true,
});

const registration ball_query_in_tree_record({
    .name = "ball_query_in_tree",
    .title = "ball_query",
    .inputs = indexed_inputs(dependence::constant),
    .options = ball_options(),
    .describe = [](const arguments& given) -> tensor_specs {
      return {{type_of<std::int32_t>, shape_for_queries(given, given.integer("count"))}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      pass.store(0,
                 ball_query(read_indexed<T>(given), read<T, 3>(given, "queries"), ball_of(given)));
    }),
});

const registration farthest_points_record({
    .name = "farthest_points",
    .inputs = {{"points", data_types, {2, 3}}, cloud_counts("counts")},
    .options = {computed(count_option("count"))},
    .describe = [](const arguments& given) -> tensor_specs {
      const lengths& clouds = given.shape(given.has("counts") ? "counts" : "points");
      return {{type_of<std::int32_t>,
               detail::farthest_points_shape<lengths>(clouds, given.integer("count"))}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const std::int64_t count = given.number("count");
      given.has("counts")
          ? pass.store(0, farthest_points(read_stack<T>(given, "points", "counts"), count))
          : pass.store(0, farthest_points(read<T, 3>(given, "points"), count));
    }),
});

const registration farthest_points_each_record({
    .name = "farthest_points_each",
    .title = "farthest_points",
    .inputs = {{"points", data_types, {2}},
               {"counts", int32_only, {1}},
               {"picks", int32_only, {1}},
               optional_input("starts", type_of<std::int64_t>, 1)},
    .options = {computed(count_option("total"))},
    .describe = [](const arguments& given) -> tensor_specs {
      return {{type_of<std::int32_t>, {given.integer("total")}}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      with_starts(given, [&](const auto&... starts) {
        pass.store(0, farthest_points(read_stack<T>(given, "points", "counts"),
                                      read<std::int32_t, 1>(given, "picks"), given.number("total"),
                                      starts...));
      });
    }),
});

const registration farthest_points_by_distance_record({
    .name = "farthest_points_by_distance",
    .title = "farthest_points",
    .inputs = {{"distances", data_types, {3}}, optional_input("starts", type_of<std::int64_t>, 1)},
    .options = {computed(count_option("count"))},
    .describe = [](const arguments& given) -> tensor_specs {
      return {{type_of<std::int32_t>, detail::farthest_points_shape<lengths>(
                                          given.shape("distances"), given.integer("count"))}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      with_starts(given, [&](const auto&... starts) {
        pass.store(0, farthest_points_by_distance(read<T, 3>(given, "distances"),
                                                  given.number("count"), starts...));
      });
    }),
});

const registration knn_distances_record({
    .name = "knn_distances",
    .title = "knn",
    .inputs = search_inputs(dependence::nonlinear),
    .options = {computed(count_option("count"))},
    .results = {"distances", "indices"},
    .describe =
        [](const arguments& given) { return describe_nearest(given, given.integer("count")); },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      with_clouds<T>(given, [&](const auto& points, const auto& queries) {
        store_nearest<T>(pass, knn(points, queries, given.number("count")));
      });
    }),
    .refuses_gradients = true,
});

/// Its result is (2, E): each pair's query, and its point.
const registration radius_search_record({
    .name = "radius_search",
    .inputs = search_inputs(),
    .options = {computed(real_option("radius")),
                with_default(computed(count_option("most")),
                             radius_search_options{0}.max_neighbours),
                with_default(flag_option("nearest"), radius_search_options{0}.nearest)},
    .results = {"pairs"},
    .describe = [](const arguments& given) -> tensor_specs {
      const lengths& points = given.shape("points");
      const lengths& queries = given.shape("queries");
      const length each = tighter(points[points.size() - 2], given.integer("most"));
      const length pairs =
          given.unknown_length({queries[0], queries.size() == 3 ? queries[1] : 1, each});
      return {{type_of<std::int64_t>, {2, pairs}}};
    },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      const radius_search_options options{given.real("radius"), given.number("most"),
                                          given.flag("nearest")};
      neighbour_lists<space> found;
      with_clouds<T>(given, [&](const auto& points, const auto& queries) {
        found = radius_search(pass.start(), points, queries, options);
      });
      const auto pairs = pass.output<std::int64_t>(0, dims<2>{2, found.lists().slots()});
      assign(pass.start(), pairs.select(0, 0), found.queries());
      assign(pass.start(), pairs.select(0, 1), found.lists().members);
    }),
});

const registration knn_record({
    .name = "knn",
    .inputs = search_inputs(),
    .options = {computed(count_option("count"))},
    .describe = describe_neighbours,
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      with_clouds<T>(given, [&](const auto& points, const auto& queries) {
        pass.store(0, knn(points, queries, given.number("count")));
      });
    }),
});

const registration ball_query_record({
    .name = "ball_query",
    .inputs = search_inputs(),
    .options = ball_options(),
    .describe = describe_neighbours,
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      with_clouds<T>(given, [&](const auto& points, const auto& centres) {
        pass.store(0, ball_query(points, centres, ball_of(given)));
      });
    }),
});

const registration three_nn_record({
    .name = "three_nn",
    .inputs = search_inputs(dependence::nonlinear),
    .results = {"distances", "indices"},
    .describe = [](const arguments& given) { return describe_nearest(given, 3); },
    .passes = over<real_types>([]<class T>(T, const arguments& given, forward_pass& pass) {
      with_clouds<T>(given, [&](const auto& points, const auto& queries) {
        store_nearest<T>(pass, detail::make_neighbours("three_nn", points, queries, 3, 3));
      });
    }),
    .refuses_gradients = true,
});

}  // namespace strida::runtime
