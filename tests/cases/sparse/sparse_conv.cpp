#include "reference/sparse_conv.hpp"
#include "cases/case.hpp"
#include "cases/points/streets.hpp"
#include "cases/sparse/sites.hpp"

namespace test::cases {

/// With `Packed`, the weights go through pack_weights, and so have no gradient.
template <class T, bool Packed>
struct convolving_sites {
  static constexpr other_types also{.timed = !Packed, .on_matrix_unit = !Packed};

  static void convolve(call& c, const auto& links) {
    if constexpr (Packed) {
      const auto packed = strida::pack_weights(c.ex, c.in<5, T>(1));
      c.both_ways(strida::sparse_conv(c.marked<2, T>(0), packed, links));
      c.ex.synchronize();  // The weights are about to be freed.
    } else {
      c.both_ways(strida::sparse_conv(c.marked<2, T>(0), c.marked<5, T>(1), links));
    }
  }

  static problem drawn(draw& d) {
    using enum strida::window_kind;
    const auto kind = d.choice<strida::window_kind>(3);
    site grid{d.extent(3, 2)};
    reference::window window{};
    std::array<index, 3> extra{};
    for (int axis = 0; axis < 3; ++axis) {
      const auto number = [&](index valid, std::initializer_list<index> invalid) {
        return axis == 1 ? d.option<index>({valid}, invalid) : d.option({valid});
      };
      const bool centred = kind == submanifold;
      window.kernel[axis] = centred ? number(d.rng.among({1, 3, 3}), {0, 2})
                                    : number(d.rng.between(1, 3), {0, 1 << 16});
      window.stride[axis] =
          centred ? number(1, {0, 2}) : number(d.rng.between(1, 3), {0, index{1} << 31});
      window.padding[axis] = centred ? number(0, {-1, 1}) : number(d.rng.between(0, 2), {-1});
      window.dilation[axis] = number(d.rng.among({1, 1, 2, 3}), {0});
      extra[axis] = kind == transposed ? number(d.rng.between(0, 1), {-1}) : number(0, {1});
      const index room = d.extent(6, 30);
      grid[axis + 1] = is_giant({room})
                           ? room
                           : room + std::max<index>(d.found.invalid ? 1 : window.span(axis),
                                                    2 * window.padding[axis] + 1);
    }
    const strida::window_options options{dims_of<3>(window.kernel),
                                         dims_of<3>(window.stride),
                                         dims_of<3>(window.padding),
                                         dims_of<3>(window.dilation),
                                         kind,
                                         dims_of<3>(extra)};
    const bool repeats = d.flag();
    const array coordinates = sites_on(d, grid, kind == transposed ? 1500 : 6000, repeats);
    const index count = coordinates.shape[0];
    const auto dense = [=, describable = !d.found.invalid && !d.found.bad_value &&
                                         !d.found.giant](index capacity) {
      if (!describable)
        return reference::sparse_conv(array({0, 4}), {}, {{1, 1, 1}, {1, 1, 1}, {}, {1, 1, 1}}, {});
      return reference::sparse_conv(coordinates, grid, window,
                                    static_cast<reference::convolution_kind>(kind), extra,
                                    capacity);
    };
    const index needed = dense(0).needed;
    const bool fixed = count > 0 && (d.flag() || d.found.giant || d.found.bad_value);
    const index rows = kind == submanifold ? count
                       : fixed             ? d.rng.between(needed / 2, needed + 3)
                                           : needed;
    const bool inverse = d.flag();
    // A matrix unit takes 16 channels at a time, and 16 filters.
    const bool depthwise = d.option({0, 0, 0, 1}) == 1;
    const index depth = depthwise ? 1 : d.extent(has_matrix_unit<T> ? 36 : 9, 6);
    const index columns = depthwise ? 1 : d.extent(has_matrix_unit<T> ? 36 : 19, 8);
    const index groups = depthwise ? std::max<index>(d.extent(110, 43), 2) : d.option({1, 1, 2, 3});
    const index channels = times(groups, depth), filters = times(groups, columns);
    shape weight{filters, window.kernel[0], window.kernel[1] % (1 << 16), window.kernel[2], depth};
    if (!d.found.giant && d.breaks()) weight[4] = channels + 1;
    if (Packed && is_giant(weight)) weight[0] = -1;  // Packing a giant would be a real job.
    std::vector<output> outputs = with_report({rows, filters});
    outputs[0].extents[0] = inverse ? count : rows;
    return {.inputs = {differentiable(d.data({d.agreeing(inverse ? rows : count), channels})),
                       {d.data(weight), element::floating, !Packed, true},
                       {coordinates, element::int64},
                       {array({}, static_cast<double>(count)), element::int32}},
            .outputs = outputs,
            .run =
                [=](call& c) {
                  const auto use = [&](const auto& map) {
                    convolve(c, inverse ? map.inverse() : map.links());
                    report(c, map.output());
                  };
                  const auto given = c.in<2, std::int64_t>(2);
                  if (!fixed) {
                    const auto sites = strida::make_sites(c.ex, given, dims_of<4>(grid), {repeats});
                    return use(strida::make_window_map(c.ex, sites, options));
                  }
                  auto& kept = c.once([&] {
                    auto sites = strida::reserve_sites(c.ex, dims_of<4>(grid), count, {repeats});
                    auto map = strida::reserve_window_map(c.ex, sites, options, rows);
                    return std::pair(std::move(sites), std::move(map));
                  });
                  strida::update_sites(c.ex, kept.first, given, c.in<0, std::int32_t>(3));
                  strida::update_window_map(c.ex, kept.second, kept.first);
                  use(kept.second);
                },
            .reference =
                [=](const arrays& in, const array& d_out) {
                  const auto layer = dense(rows);
                  const auto result = layer.run(in[0], in[1], d_out, inverse);
                  arrays all{result.out, layer.coordinates(rows),
                             array({}, static_cast<double>(layer.outputs.size())),
                             array({}, needed > rows ? 1.0 : 0.0), result.d_features};
                  if (!Packed) all.push_back(result.d_weight);
                  return all;
                },
            .conditioning = {spread({27, depth}), 0, 0, 0, spread({27, columns}), spread({count})},
            .allocates = Packed || !fixed};
  }

  /// A layer at inference, whose batch norm and ReLU are applied as its rows are written.
  static void edges(executor& ex) {
    const placed<std::int64_t, 2> places(ex, array({3, 4}, {0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 5}));
    const auto sites = strida::make_sites(ex, places.view, {1, 1, 1, 6});
    const auto map =
        strida::make_window_map(ex, sites, {.kernel_size = {1, 1, 3}, .kind = keeping.kind});
    const placed<T, 2> features(ex, array({3, 1}, {1, 2, -4}));
    const placed<T, 5> weight(ex, array({2, 1, 1, 3, 1}, {1, 1, 1, 0, -1, 0}));
    const placed<T, 1> scale(ex, array({2}, {2, 0.5})), shift(ex, array({2}, {1, 0.75}));
    const auto sums = strida::sparse_conv(features.view, weight.view, map.links());
    check_values(values_of(ex, strida::maximum(sums * scale.view + shift.view, 0)),
                 {7, 0.25, 7, 0, 0, 2.75});
  }

  static constexpr strida::window_options halving{.kernel_size = 3, .stride = 2, .padding = 1};
  static constexpr strida::window_options keeping{.kernel_size = 3,
                                                  .kind = strida::window_kind::submanifold};

  /// A generated scan's voxels, or a solid block.
  static strida::sparse_sites<executor::space> sites_of(executor& ex, bool solid) {
    if (!solid) return voxels_of(ex, example::generate_scan()).sites();
    const auto ones =
        strida::eval(ex, strida::full(dims_of<5>(fit({batch_scale, 40, 40, 40, 1})), 1.0F));
    return strida::find_sites(ex, ones);
  }

  static job layer(executor& ex, const strida::sparse_sites<executor::space>& sites,
                   const strida::window_options& window, index width, index groups = 1) {
    const auto map = shared(strida::make_window_map(ex, sites, window));
    const index rows = map->output().size();
    const index pairs = strida::copy_to_host(ex, map->links().inputs_of.begin)(rows);
    const auto taps = strida::copy_to_host(ex, map->links().inputs_of.taps);
    shape pairs_by_tap(27);
    for (index pair = 0; pair < pairs; ++pair) ++pairs_by_tap[taps(pair)];
    return {.inputs = {differentiable(random_values<T>({sites.size(), width})),
                       differentiable(random_values<T>({width, 3, 3, 3, width / groups}))},
            .outputs = {random_values<T>({rows, width})},
            .run = [=](call& c) { convolve(c, map->links()); },
            .label = label_of(sites.size(), rows, width, tuple_of(pairs_by_tap)),
            .items = 2 * pairs * width * width / groups};  // floating-point operations
  }

  static void time_layers(jobs& list, bool solid, bool strided) {
    const std::string name =
        std::string(solid ? "solid/" : "scan/") + (strided ? "strided" : "submanifold");
    const strida::window_options window = strided ? halving : keeping;
    list.time("window_map/" + name, {.backward = false, .type = "/int32"}, [=](executor& ex) {
      const auto sites = shared(sites_of(ex, solid));
      const auto map =
          shared(strida::reserve_window_map(ex, *sites, window, sites->size() * (strided ? 2 : 1)));
      return job{.inputs = {},
                 .outputs = {},
                 .run = [=](call& c) { strida::update_window_map(c.ex, *map, *sites); },
                 .moves = traffic::none,
                 .items = sites->size()};
    });
    for (const index channels : {16, 64, 128}) {
      if (channels != 64 && (solid || strided)) continue;
      list.time(
          "sparse_conv/" + name + "/C" + std::to_string(channels), {.in_half = true},
          [=](executor& ex) { return layer(ex, sites_of(ex, solid), window, fit(channels)); });
    }
  }

  static void timed(jobs& list) {
    if constexpr (Packed) {
      list.time("pack_weights/C128", forward_only,
                {{random_values(fit({128, 3, 3, 3, 128}))},
                 {},
                 [](call& c) { strida::pack_weights(c.ex, c.in<5, T>(0)); },
                 {},
                 traffic::none});
    } else {
      for (const bool solid : {false, true}) {
        for (const bool strided : {false, true}) time_layers(list, solid, strided);
      }
      for (const index depth : {1, 16}) {
        list.time(depth == 1 ? "sparse_depthwise/C64" : "sparse_groups/C64", {.in_half = true},
                  [=](executor& ex) {
                    return layer(ex, sites_of(ex, false), keeping, fit(64), fit(64) / fit(depth));
                  });
      }
      for (const index groups : {1, 32}) {
        list.scale(groups == 1 ? "sparse_conv C32" : "sparse_conv C32, depthwise", "sites",
                   [=](executor& ex, index t) {
                     const auto voxels = streets(t).voxels(ex);
                     return layer(ex, voxels.sites(), keeping, 32, groups);
                   });
      }
    }
  }
};

STRIDA_CASE_OF(sparse_conv, "window_map window_extents submanifold_map sparse_conv",
               convolving_sites<T, false>);
STRIDA_CASE_OF(pack_weights, "sparse_conv_folded", convolving_sites<T, true>);

}  // namespace test::cases
