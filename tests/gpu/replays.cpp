// Every operator in a graph, and on several streams at once. The properties' generators pose the
// calls, and a plain call on the same data gives the bits that are expected.

#include <deque>

#include "properties/judge.hpp"
#include "properties/stage.hpp"
#include "support/checks.hpp"

namespace test::properties::replays {
namespace {

operand solids(draw& d, const shape& extents) {
  return differentiable(d.multiples(extents, 0.5, 4, 0.125));
}

problem solid_overlaps(draw& d) {
  return {.inputs = {solids(d, {70, 7}), solids(d, {70, 7})},
          .outputs = {{{70}}, {{70, 70}}, {{70, 70}}},
          .run =
              [](call& c) {
                c.both_ways(strida::paired_box_iou3d(c.marked<2>(0), c.marked<2>(1)));
                strida::assign(c.ex, c.out<2>(1), strida::box_iou3d(c.in<2>(0), c.in<2>(1)));
                strida::assign(c.ex, c.out<2>(2), strida::bev_iou(c.in<2>(0), c.in<2>(1)));
              },
          .reference = {}};
}

problem solid_suppressions(draw& d) {
  const output rows{{9}, element::int64};
  return {.inputs = {solids(d, {70, 7}), differentiable(d.data({70}))},
          .outputs = {rows, rows, rows},
          .run =
              [](call& c) {
                auto& kept = c.once([&] { return strida::selection(c.ex, 9); });
                strida::nms3d(c.ex, kept, c.in<2>(0), c.in<1>(1), {0.3});
                strida::assign(c.ex, c.out<1, std::int64_t>(0), kept.indices());
                strida::nms3d_normal(c.ex, kept, c.in<2>(0), c.in<1>(1), {0.3});
                strida::assign(c.ex, c.out<1, std::int64_t>(1), kept.indices());
                strida::circle_nms(c.ex, kept, c.in<2>(0).slice(1, 0, 2), c.in<1>(1), {1});
                strida::assign(c.ex, c.out<1, std::int64_t>(2), kept.indices());
              },
          .reference = {}};
}

problem located(draw& d) {
  return {.inputs = {solids(d, {2, 70, 3}), solids(d, {2, 5, 7})},
          .outputs = {{{2, 70}, element::int32}},
          .run =
              [](call& c) {
                strida::assign(c.ex, c.out<2, std::int32_t>(),
                               strida::points_in_boxes(c.in<3>(0), c.in<3>(1)));
              },
          .reference = {}};
}

problem propagated(draw& d) {
  return {
      .inputs = {differentiable(d.data({2, 5, 70})), solids(d, {2, 70, 3}), solids(d, {2, 9, 3})},
      .outputs = {{{2, 5, 9}}, {{2, 9, 3}}, {{2, 9, 3}, element::int32}},
      .run =
          [](call& c) {
            strida::three_nn(c.ex, c.out<3>(1), c.out<3, std::int32_t>(2), c.in<3>(1), c.in<3>(2));
            c.both_ways(
                strida::three_interpolate(c.marked<3>(0), c.out<3, std::int32_t>(2), c.out<3>(1)));
          },
      .reference = {}};
}

problem region_maxima(draw& d) {
  return {.inputs = {differentiable(d.data({2, 5, 8, 9})),
                     {array({2, 5}, {0, 1, 0, 7, 6, 1, 2, 1, 8, 5})}},
          .outputs = {{{2, 5, 3, 3}}},
          .run =
              [](call& c) {
                c.both_ways(strida::roi_align_max(c.marked<4>(0), c.in<2>(1), {{3, 3}}));
              },
          .reference = {}};
}

problem pooled_cells(draw& d) {
  return {.inputs = {differentiable(d.data({70, 5})),
                     {d.multiples({70, 4}, 0, 2, 1), element::int32, false, true}},
          .outputs = {{{2, 5, 2, 3, 3}}},
          .run =
              [](call& c) {
                const strida::dims<4> grid{2, 2, 3, 3};
                auto& cells = c.once(
                    [&] { return strida::reserve_segments(c.ex, 70, 36, {.drop_outside = true}); });
                strida::update_segments(c.ex, cells,
                                        strida::bev_cells(c.in<2, std::int32_t>(1), grid));
                c.both_ways(strida::bev_pool(c.marked<2>(0), cells, grid));
              },
          .reference = {}};
}

problem tangent(draw& d) {
  return {.inputs = {differentiable(d.data({2, 5, 8, 9})), differentiable(d.data({2, 3, 4, 2})),
                     differentiable(d.data({2, 3, 4, 2}))},
          .outputs = {{{2, 5, 3, 4}}},
          .run =
              [](call& c) {
                strida::assign(c.ex, c.out<4>(),
                               strida::grid_sample_tangent(c.in<4>(0), c.in<4>(1), c.in<4>(2)));
              },
          .reference = {}};
}

/// Calls use(problem, draw) for a few calls of each operator whose results have a fixed size.
void for_each_problem(const std::function<void(const problem&, draw&)>& use) {
  std::vector<generator> generators = all_generators();
  // These have their references in ops/.
  generators.insert(generators.end(), {{"3-D overlaps", solid_overlaps, "boxes"},
                                       {"3-D suppression", solid_suppressions, "boxes"},
                                       {"points_in_boxes", located, "boxes"},
                                       {"three_nn and three_interpolate", propagated, "points"},
                                       {"roi_align_max", region_maxima, "regions"},
                                       {"bev_pool", pooled_cells, "groups"},
                                       {"grid_sample_tangent", tangent, "sampling"}});
  for (const generator& of : generators) {
    SUBCASE(of.title()) {
      int used = 0;
      for (int seed = 0; seed < 100 && used < (emulated ? 2 : 10); ++seed) {
        CAPTURE(seed);
        random rng(seed);
        draw drawn(rng, intent::ordinary);
        const problem posed = of.make(drawn);
        if (posed.allocates || std::ranges::count(posed.outputs[0].extents, 0) > 0) continue;
        use(posed, drawn);
        ++used;
      }
      CHECK((used > 0 || of.name == std::string("find_sites")));
    }
  }
}

TEST_CASE("replays: a graph writes nothing as it is captured, and then follows its data") {
  for_each_problem([](const problem& posed, draw& drawn) {
    const stream queue;
    executor ex{queue.handle()};
    stage staged(ex, posed, drawn, 1);
    staged.run();
    staged.reset();
    const graph recorded(queue, [&] { staged.queue(); });
    CHECK(staged.is_untouched());
    for (int frame = 0; frame < 2; ++frame) {
      staged.shuffle(drawn.rng);
      staged.reset();
      recorded.replay();
      const arrays replayed = staged.results();
      staged.reset();
      staged.run();
      check_identical(replayed, staged.results());
    }
  });
}

TEST_CASE("replays: executors on two streams share nothing") {
  for_each_problem([](const problem& posed, draw& drawn) {
    const stream queues[2];
    std::deque<executor> executors;
    std::deque<stage> stages;
    std::vector<arrays> alone;
    for (const stream& queue : queues) {
      stage& staged = stages.emplace_back(executors.emplace_back(queue.handle()), posed, drawn, 1);
      staged.shuffle(drawn.rng);
      staged.run();
      alone.push_back(staged.results());
      staged.reset();
    }
    for (stage& staged : stages) staged.queue();
    for (int i = 0; i < 2; ++i) check_identical(stages[i].results(), alone[i]);
  });
}

}  // namespace
}  // namespace test::properties::replays
