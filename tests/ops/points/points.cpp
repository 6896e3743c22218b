#include "reference/points.hpp"

#include "support/checks.hpp"

namespace test::point_cases {
namespace {

/// A crowd at the origin, a few points far away, and some that are not finite.
array skewed_cloud(random& rng, index size) {
  array points = rng.multiples({size, 3}, -8, 8, 0.125);
  for (index row = 0; row < size; ++row) {
    if (row % 3 == 1) std::fill_n(&points(row, 0), 3, 0);
    if (row % 97 == 5) points(row, row % 3) = rng.among<double>({400, -400, NAN, INFINITY});
  }
  return points;
}

TEST_CASE_TEMPLATE("points: stacked clouds with crowds, outliers and holes", T, float, double) {
  random rng(1);
  const array sizes({4}, {emulated ? 300.0 : 2700, 0, 2, 70}), asked({4}, {20, 2, 3, 0});
  const array points = skewed_cloud(rng, static_cast<index>(sizes(0)) + 72),
              queries = skewed_cloud(rng, 25);
  constexpr index k = 45;
  array nearest({25, k}, std::vector<double>()), inside = nearest,
                                                 farthest({4, 80}, std::vector<double>());
  for (index cloud = 0, first = 0, query = 0; cloud < 4; ++cloud) {
    const reference::cloud own{points, first, first + static_cast<index>(sizes(cloud))};
    append_rows(farthest, farthest_rows(own, 80), 80, 0, -1);
    for (const index end = query + static_cast<index>(asked(cloud)); query < end; ++query) {
      append_rows(nearest, nearest_rows(own, &queries(query, 0), k), k, 0, -1);
      append_rows(inside, rows_in_ball(own, &queries(query, 0), k, 1, 3), k, 0, -1);
    }
    first = own.end;
  }
  for_each_executor([&](executor& ex) {
    const placed<T, 2> all(ex, points, rng), centres(ex, queries, rng);
    const placed<std::int32_t, 1> counts(ex, sizes), query_counts(ex, asked);
    const auto clouds = strida::stacked(all.view, counts.view);
    const auto around = strida::stacked(centres.view, query_counts.view);
    check_close(values_of(ex, strida::farthest_points(clouds, 80)), farthest);
    check_close(values_of(ex, strida::knn(clouds, around, k)), nearest);
    check_close(values_of(ex, strida::ball_query(clouds, around, {3, k, 1})), inside);
    const auto kept = strida::make_search_index(ex, clouds);
    check_close(values_of(ex, strida::knn(kept, around, k)), nearest);
    check_close(values_of(ex, strida::ball_query(kept, around, {3, k, 1})), inside);
  });
}

TEST_CASE_TEMPLATE("points: long lists of neighbours", T, float, double) {
  random rng(2);
  // The origin is in the crowd, where ties decide, and the second cloud is shorter than the lists.
  const array points = skewed_cloud(rng, 1900), sizes({2}, {1800, 100}), asked({2}, {4, 1});
  const array queries({5, 3}, {0, 0, 0, 1, 2, 3, NAN, 0, 0, -7, 7, 0.5, 1, 1, 1});
  for (const index k : {130, 513, 1800}) {
    array nearest({5, k}, std::vector<double>()), inside = nearest;
    for (index query = 0; query < 5; ++query) {
      const reference::cloud own{points, query < 4 ? 0 : 1800, query < 4 ? 1800 : 1900};
      append_rows(nearest, nearest_rows(own, &queries(query, 0), k), k, 0, -1);
      append_rows(inside, rows_in_ball(own, &queries(query, 0), k, 6, 12), k, 0, -1);
    }
    for_each_executor([&](executor& ex) {
      const placed<T, 2> all(ex, points), centres(ex, queries);
      const placed<std::int32_t, 1> counts(ex, sizes), query_counts(ex, asked);
      const auto clouds = strida::stacked(all.view, counts.view);
      const auto around = strida::stacked(centres.view, query_counts.view);
      check_close(values_of(ex, strida::knn(clouds, around, k)), nearest);
      check_close(values_of(ex, strida::ball_query(clouds, around, {12, k, 6})), inside);
    });
  }
}

TEST_CASE("points: a search index has its own copy, and gives the few nearest in order") {
  random rng(3);
  const index size = emulated ? 200 : 20000;
  const array points = skewed_cloud(rng, size), queries = skewed_cloud(rng, 40);
  for_each_executor([&](executor& ex) {
    const placed<float, 3> cloud(ex, array({1, size, 3}, points.values));
    const placed<float, 3> asked(ex, array({1, 40, 3}, queries.values));
    const auto kept = strida::make_search_index(ex, cloud.view);
    strida::assign(ex, cloud.view, cloud.view * 0);
    for (const index k : {1, 2, 4, 5, 8, 9}) {
      array nearest({1, 40, k}, std::vector<double>());
      for (index query = 0; query < 40; ++query)
        append_rows(nearest, nearest_rows(reference::cloud{points, 0, size}, &queries(query, 0), k),
                    k, 0, 0);
      check_close(values_of(ex, strida::knn(kept, asked.view, k)), nearest);
    }
  });
}

TEST_CASE("points: the farthest points begin at a finite one") {
  // The first cloud's finite points lie past a block's threads, and the second has none.
  array points({2, 600, 3}, 1.0);
  for (index row = 0; row < 1200; ++row) {
    const bool finite = row == 515 || row == 520 || row == 599;
    points.values[3 * row + row % 3] = finite ? 9 : row % 2 == 0 ? NAN : -INFINITY;
  }
  for_each_executor([&](executor& ex) {
    const placed<float, 3> clouds(ex, points);
    check_values(values_of(ex, strida::farthest_points(clouds.view, 3)), {515, 520, 515, 0, 0, 0});
    const placed<float, 2> rows(ex, array({1200, 3}, points.values));
    const placed<std::int32_t, 1> counts(ex, array({2}, {10, 1190}));
    check_values(values_of(ex, strida::farthest_points(strida::stacked(rows.view, counts.view), 3)),
                 {-1, -1, -1, 515, 520, 515});
  });
}

TEST_CASE("points: three neighbours, and features between them") {
  for_each_executor([](executor& ex) {
    const placed<float, 3> points(ex, array({1, 2, 3}, {3, 4, 0, 0, 0, 1})),
        queries(ex, array({1, 1, 3}, 0.0));
    const auto found = strida::three_nn(ex, points.view, queries.view);
    check_values(values_of(ex, found.values.view()), {1, 5, INFINITY});
    check_values(values_of(ex, found.indices.view()), {1, 0, 0});
    check_values(values_of(ex, strida::farthest_points(points.view, 3)), {0, 1, 0});

    const placed<float, 3> weights(ex, array({1, 1, 3}, {0.5, 2, 1}));
    const auto blend = run_unary<float, 3>(
        ex, array({1, 2, 2}, {1, 2, 3, 4}), array({1, 2, 1}, {1, 10}), layout::row_major,
        [&](const auto& x) { return strida::three_interpolate(x, found.indices, weights.view); });
    check_values(blend.out, {4, 11});
    check_values(blend.d_input, {3, 0.5, 30, 5});

    const placed<std::int64_t, 2> rows(ex, array({1, 3}, {1, -1, 1}));
    const array features({2, 2}, {1, 2, 3, 4});
    const auto stack = run_unary<float, 2>(
        ex, features, array({1, 2}, {1, 10}), layout::row_major, [&](const auto& x) {
          return strida::three_interpolate(x, rows.view, weights.view.select(0, 0));
        });
    check_values(stack.out, {4.5, 6});
    check_values(stack.d_input, {0, 0, 1.5, 15});
    const auto groups = run_unary<float, 2, 3>(
        ex, features, array({1, 2, 3}, {1, 2, 3, 4, 5, 6}), layout::row_major,
        [&](const auto& x) { return strida::group_points(x, rows.view); });
    check_values(groups.out, {3, 0, 3, 4, 0, 4});
    check_values(groups.d_input, {0, 0, 4, 10});
    check_values(values_of(ex, strida::group_points(points.view, rows.view)), {4, 0, 4, 0, 0, 0});
  });
}

TEST_CASE("points: an index outside its cloud is an error") {
  executor ex;
  const placed<float, 3> batch(ex, array({1, 2, 4})), weights(ex, array({1, 70, 3}));
  const auto stack = batch.view.select(0, 0).permute({1, 0});
  for (const double bad : {4, -2}) {
    array numbers({1, 70, 3}, -1);
    numbers(0, 2, 1) = bad;
    const placed<std::int32_t, 3> indices(ex, numbers);
    const auto rows = indices.view.select(0, 0);
    const auto check = [&](const auto& expression) {
      check_error([&] { strida::eval(ex, expression), ex.synchronize(); },
                  {"indices", "from -1 to below 4", bad < 0 ? "-2 in row 2" : "4 in row 2"});
    };
    check(strida::group_points(batch.view, indices.view));
    check(strida::group_points(stack, rows));
    check(strida::three_interpolate(batch.view, indices.view, weights.view));
    check(strida::three_interpolate(stack, rows, weights.view.select(0, 0)));
  }
  const placed<std::int32_t, 2> missing(ex, array({1, 1}));
  check_values(values_of(ex, strida::group_points(batch.view.slice(2, 0, 0), missing.view)),
               {0, 0});
}

TEST_CASE("points: indices within stacked clouds, and rows of the stack") {
  executor ex;
  const placed<std::int32_t, 1> counts(ex, array({3}, {2, 0, 3})), asked(ex, array({3}, {1, 1, 2}));
  const auto renumbered = [&](std::vector<double> indices, bool to_clouds, index rows = 5) {
    const placed<std::int32_t, 2> lines(ex, array({4, 2}, std::move(indices)));
    return values_of(ex, strida::detail::stack_indices({{}, rows, to_clouds}, lines.view,
                                                       counts.view, asked.view));
  };
  check_values(renumbered({1, 0, -1, 0, 2, -1, -1, 0}, false), {1, 0, -1, -1, 4, -1, -1, -1});
  check_values(renumbered({1, 0, -1, -1, 4, 2, -1, -1}, true), {1, 0, -1, 0, 2, 0, -1, 0});
  check_error([&] { renumbered({1, 0, -1, 0, 0, 3, 0, 0}, false); }, {"size, 3", "3 in row 2"});
  check_error([&] { renumbered({1, 0, 0, 0, 0, 0, 0, 0}, false); }, {"size, 0", "0 in row 1"});
  check_error([&] { renumbered({0, 0, -1, 0, 0, 0, 0, 0}, false, 6); }, {"add up to the 6 rows"});
}

}  // namespace
}  // namespace test::point_cases
