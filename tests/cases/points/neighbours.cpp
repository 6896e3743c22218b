// knn and ball_query, which share a search.

#include "cases/case.hpp"
#include "cases/points/clouds.hpp"
#include "cases/points/streets.hpp"
#include "reference/points.hpp"

namespace test::cases {

template <class T>
struct neighbours_case {
  /// For knn, only the count of `ball` matters.
  static runner calling(bool in_ball, const strida::ball_query_options& ball,
                        bool indexed = false) {
    return [=](call& c) {
      const auto search = [&](const auto& points) {
        c.store(in_ball ? strida::ball_query(points, c.in<3, T>(1), ball)
                        : strida::knn(points, c.in<3, T>(1), ball.count));
      };
      if (!indexed) return search(c.in<3, T>(0));
      const auto kept = strida::make_search_index(c.ex, c.in<3, T>(0));
      search(kept);
      c.ex.synchronize();  // The index is about to be freed.
    };
  }

  static problem drawn(draw& d) {
    const index clouds = d.extent(3, 3), size = d.extent(150, 900), asked = d.extent(9, 300);
    const index k =
        d.is_wide() ? d.extent(1, 1) : d.extent(d.rng.among({5, 40}), d.rng.among({3, 20}));
    const bool in_ball = d.flag();
    const index width = in_ball ? 3 : width_of(d);
    const double inner = d.option({0.0, 0.0, 1.0});
    const strida::ball_query_options ball{
        in_ball ? d.option({1.5, 4.0}, {0.0, -1.0, double{NAN}}) : 2, k, inner};
    // Copying a giant would be a real job.
    const bool indexed = d.flag() && !d.found.giant;
    return {
        .inputs = {cloud_of(d, {clouds, size, d.agreeing(width)}),
                   cloud_of(d, {d.agreeing(clouds), asked, width})},
        .outputs = {{{clouds, asked, k}, element::int32}},
        .run = calling(in_ball, ball, indexed),
        .reference =
            [=](const arrays& in, const array&) {
              array out({clouds, asked, k}, std::vector<double>());
              for (index row = 0; row < clouds * asked; ++row) {
                const reference::cloud points{in[0], row / asked * size, (row / asked + 1) * size};
                const double* const query = &in[1].values[width * row];
                append_rows(out,
                            in_ball ? rows_in_ball(points, query, k, inner, ball.radius)
                                    : nearest_rows(points, query, k),
                            k, points.first, 0);
              }
              return arrays{out};
            },
        .is_weighted = false,
        .allocates = indexed};
  }

  static job search(const sample& points, const sample& queries, bool in_ball,
                    const strida::ball_query_options& ball) {
    const index clouds = points.extents[0], asked = queries.extents[1];
    return {{points, queries},
            {random_values<std::int32_t>({clouds, asked, ball.count})},
            calling(in_ball, ball),
            label_of(tuple_of({clouds, points.extents[1], asked})),
            traffic::none};
  }

  static void timed(jobs& list) {
    const sample points = thin_clouds(fit(on_gpu ? 8 : 1), fit(16384));
    const sample queries = thin_clouds(points.extents[0], fit(4096));
    list.time("knn", forward_only, search(points, queries, false, {0, fit(16)}));
    list.time("ball_query", forward_only, search(points, queries, true, {0.8, 32}));
    // DGCNN's graph of features.
    const auto of_features = [](index clouds) {
      const sample features = random_values(fit({clouds, 1024, 64}));
      return search(features, features, false, {0, fit(20)});
    };
    list.time("knn_features/D64", forward_only, of_features(on_gpu ? 32 : 2));
    list.scale("knn 20, D64", "clouds", of_features);
    const auto in_streets = [&](const char* name, const char* grows, bool in_ball, index count) {
      list.scale(name, grows, [=](index t) {
        const sample cloud = streets(t).cloud();
        return search(cloud, cloud, in_ball, {0.8, count});
      });
    };
    in_streets("knn 16", "points, queries", false, 16);
    in_streets("ball_query 32", "points, centres", true, 32);
    for (const scene& cloud : skewed_clouds) {
      // With a count of 0, 16 queries each ask for every point.
      const auto add = [&](const std::string& name, bool in_ball, index count, double inner) {
        list.scale(name + ", " + cloud.name, "points", [=](index t) {
          const index size = 10000 * t;
          sample queries = cloud.rows({1, size, 3});
          if (count == 0) queries.extents[1] = 16;
          return search(cloud.rows({1, size, 3}), queries, in_ball,
                        {9, count > 0 ? count : size, inner});
        });
      };
      add("knn 16", false, 16, 0);
      add("knn of all, 16 queries", false, 0, 0);
      add("ball_query 32, all in reach", true, 32, 0);
      add("ball_query 32, all too near", true, 32, 8);
      add("ball_query of all, 16 centres", true, 0, 0);
    }
  }
};

STRIDA_CASE(neighbours, "knn ball_query search_tree knn_in_tree ball_query_in_tree");

}  // namespace test::cases
