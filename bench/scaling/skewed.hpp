#pragma once

// Searches and suppressions on the inputs that would make a careless schedule quadratic.

#include <array>
#include <cmath>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "inputs.hpp"

namespace bench {

using prepared_call = std::function<void(executor&)>;

struct skewed_case {
  std::string name;
  const char* grows;
  std::function<prepared_call(executor&, int64_t times)> prepare;
};

/// Row i of `count`, as a point's (x, y, z) or a box's (cx, cy, w, h).
template <std::size_t Fields>
struct scene {
  const char* name;
  std::array<float, Fields> (*row)(int64_t i, int64_t count);

  auto rows(executor& ex, int64_t count) const {
    auto all = std::make_shared<tensor<float, 2>>(strida::empty<float>(ex, {count, Fields}));
    for (int64_t i = 0; i < count; ++i) std::ranges::copy(row(i, count), &(*all)(i, 0));
    return all;
  }
};

inline std::array<float, 3> any_point() { return {uniform(0, 1), uniform(0, 1), uniform(0, 1)}; }

inline const scene<3> skewed_clouds[] = {
    {"even", [](int64_t, int64_t) { return any_point(); }},
    {"all equal",
     [](int64_t, int64_t) {
       return std::array<float, 3>{1, 1, 1};
     }},
    {"one far point",
     [](int64_t i, int64_t) {
       return i == 0 ? std::array<float, 3>{1e9, 0, 0} : any_point();
     }},
    {"a falling line",
     [](int64_t i, int64_t count) {
       return std::array<float, 3>{1 - static_cast<float>(i) / static_cast<float>(count), 0, 0};
     }},
};

/// A square, in a field that grows with the count.
inline std::array<float, 4> any_square(int64_t count, float side, float spacing) {
  const float field = spacing * std::sqrt(static_cast<float>(count));
  return {uniform(0, field), uniform(0, field), side, side};
}

inline const scene<4> skewed_boxes[] = {
    {"crowded", [](int64_t, int64_t n) { return any_square(n, uniform(2, 33), 2); }},
    {"apart", [](int64_t, int64_t n) { return any_square(n, 1, 10); }},
    {"all equal",
     [](int64_t, int64_t) {
       return std::array<float, 4>{1, 1, 1, 1};
     }},
    {"one huge box", [](int64_t i, int64_t n) { return any_square(n, i == 0 ? 1e9 : 1, 10); }},
    {"a cluster among large boxes",
     [](int64_t i, int64_t n) {
       return i % 3 == 0 ? any_square(n, 1e3, 1e4) : any_square(n, 1, 2);
     }},
    {"a tenth large",
     [](int64_t i, int64_t n) { return any_square(n, i % 10 == 1 ? 100 : 1, 100); }},
    {"stripes",
     [](int64_t i, int64_t) {
       return std::array<float, 4>{0, 2 * static_cast<float>(i), 1e6, 1};
     }},
    {"no area", [](int64_t, int64_t n) { return any_square(n, 0, 10); }},
    {"no area, all equal", [](int64_t, int64_t) { return std::array<float, 4>{}; }},
    {"NaN", [](int64_t, int64_t n) { return any_square(n, NAN, 10); }},
};

inline void add_searches(std::vector<skewed_case>& cases, const scene<3>& shape) {
  const auto add = [&](const char* name, auto search) {
    cases.push_back({std::string(name) + ", " + shape.name, "points",
                     [&shape, search](executor& owner, int64_t times) -> prepared_call {
                       return [search, rows = shape.rows(owner, 10000 * times)](executor& ex) {
                         strida::eval(ex, search(unsqueeze(rows->view(), 0)));
                       };
                     }});
  };
  add("knn 16", [](auto cloud) { return strida::knn(cloud, cloud, 16); });
  add("knn of all, 16 queries",
      [](auto cloud) { return strida::knn(cloud, cloud.slice(1, 0, 16), cloud.extent(1)); });
  add("ball_query 32, all in reach", [](auto cloud) {
    return strida::ball_query(cloud, cloud, {9, 32});
  });
  add("ball_query 32, all too near", [](auto cloud) {
    return strida::ball_query(cloud, cloud, {9, 32, 8});
  });
  add("ball_query of all, 16 centres", [](auto cloud) {
    return strida::ball_query(cloud, cloud.slice(1, 0, 16), {9, cloud.extent(1)});
  });
  add("farthest_points, all",
      [](auto cloud) { return strida::farthest_points(cloud, cloud.extent(1)); });
  cases.push_back({std::string("topk of all, ") + shape.name, "values",
                   [&shape](executor& owner, int64_t times) -> prepared_call {
                     return [rows = shape.rows(owner, 10000 * times)](executor& ex) {
                       strida::topk(ex, rows->view(), rows->extent(0), {.axis = 0});
                     };
                   }});
}

inline void add_suppressions(std::vector<skewed_case>& cases, const scene<4>& shape) {
  const auto add = [&](const char* name, auto suppress) {
    cases.push_back(
        {std::string(name) + ", " + shape.name, "boxes",
         [&shape, suppress](executor& owner, int64_t times) -> prepared_call {
           const int64_t count = 10000 * times;
           return [suppress, rows = shape.rows(owner, count),
                   scores = std::make_shared<tensor<float, 1>>(random<float, 1>(owner, {count}))](
                      executor& ex) {
             suppress(ex, rows->view().slice(1, 0, 2), rows->view().slice(1, 2, 4), scores->view());
           };
         }});
  };
  const auto corners = [](auto centres, auto sides) {
    return concat(1, centres - sides / 2, centres + sides / 2);
  };
  add("nms", [=](executor& ex, auto centres, auto sides, auto scores) {
    strida::nms(ex, corners(centres, sides), scores, {0.5});
  });
  add("nms at 1", [=](executor& ex, auto centres, auto sides, auto scores) {
    strida::nms(ex, corners(centres, sides), scores, {1});
  });
  add("batched_nms, 1,000 labels", [=](executor& ex, auto centres, auto sides, auto scores) {
    strida::batched_nms(ex, corners(centres, sides), scores, strida::cast<int>(1000 * scores),
                        {0.5});
  });
  add("nms_rotated", [](executor& ex, auto centres, auto sides, auto scores) {
    strida::nms_rotated(ex, concat(1, centres, sides, strida::full({scores.extent(0), 1}, 0.0F)),
                        scores, {0.5});
  });
  add("circle_nms at 0", [](executor& ex, auto centres, auto, auto scores) {
    strida::circle_nms(ex, centres, scores, {0});
  });
}

inline std::vector<skewed_case> skewed_cases() {
  std::vector<skewed_case> cases;
  for (const auto& shape : skewed_clouds) add_searches(cases, shape);
  for (const auto& shape : skewed_boxes) add_suppressions(cases, shape);
  return cases;
}

}  // namespace bench
