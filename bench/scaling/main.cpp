// Runs each operator at its benchmark's size and at ten times that, and prints how its time and its
// workspace grow. Images grow in height, which tests the schedules harder than a larger batch
// would. An argument picks the cases whose names contain it.

#include <cstdio>
#include <string_view>

#include "harness.hpp"
#include "skewed.hpp"
#include "support/pipelines.hpp"
#include "support/scan.hpp"

namespace bench {
namespace {

struct cost {
  double seconds;
  double workspace;
};

struct costs {
  std::vector<cost> passes;
  double job = 0;  ///< if it does not follow the size
};

cost cost_of(const std::function<void(executor&)>& call) {
  executor ex;
  const double seconds =
      std::min(seconds_of(ex, [&] { call(ex); }), seconds_of(ex, [&] { call(ex); }));
  return {seconds, static_cast<double>(ex.workspace_capacity())};
}

/// An input with room for its gradient.
template <int Rank>
struct input {
  tensor<float, Rank> values, gradient;

  input(executor& ex, tensor<float, Rank> given)
      : values(std::move(given)), gradient(strida::empty<float>(ex, values.shape())) {}
  input(executor& ex, const dims<Rank>& shape, float low = 0, float high = 1)
      : input(ex, random<float>(ex, shape, low, high)) {}

  auto marked() { return strida::with_grad(values, gradient); }
};

template <class Expression>
costs passes_of(executor& owner, const Expression& expression) {
  auto out = strida::eval(owner, expression);
  costs result{{cost_of([&](executor& ex) { strida::assign(ex, out, expression); })}};
  if constexpr (strida::detail::mark_count<Expression> > 0)
    result.passes.push_back(cost_of([&](executor& ex) { strida::backward(ex, expression, out); }));
  return result;
}

costs sampled(executor& ex, const dims<4>& shape, int64_t rows, int64_t cols, bool smooth) {
  input<4> x(ex, shape), grid(ex, {shape[0], rows, cols, 2}, -1, 1);
  if (smooth) strida::assign(ex, grid.values, strida::identity_grid({rows, cols}) * 0.97);
  return passes_of(ex, strida::grid_sample(x.marked(), grid.marked()));
}

costs volume(executor& ex, int64_t channels, int64_t side, int64_t times) {
  input<5> x(ex, {2, channels, side * times, side, side}),
      grid(ex, {2, side * times, side, side, 3});
  strida::assign(ex, grid.values, strida::identity_grid({side * times, side, side}) * 0.97);
  return passes_of(ex, strida::grid_sample(x.marked(), grid.marked()));
}

costs attention(executor& ex, int64_t times) {
  const std::vector<dims<2>> levels{
      {64 * times, 64}, {32 * times, 32}, {16 * times, 16}, {8 * times, 8}};
  const int64_t pixels = 5440 * times;
  input<4> value(ex, {2, pixels, 8, 32});
  input<6> locations(ex, {2, pixels, 8, 4, 4, 2});
  input<5> weights(ex, {2, pixels, 8, 4, 4});
  return passes_of(ex, strida::multi_scale_deformable_attn(value.marked(), levels,
                                                           locations.marked(), weights.marked()));
}

costs resized(executor& ex, const dims<4>& shape, const strida::interpolate_options& options) {
  input<4> x(ex, shape);
  return passes_of(ex, strida::interpolate(x.marked(), options));
}

/// Boxes of 2 to 33 pixels a side, after an image's number if `images` is above 0.
tensor<float, 2> boxes_in(executor& ex, int64_t count, int64_t images, dims<2> scene,
                          bool rotated) {
  const int first = images > 0 ? 1 : 0;
  auto boxes = strida::empty<float>(ex, {count, first + (rotated ? 5 : 4)});
  for (int64_t k = 0; k < count; ++k) {
    if (images > 0) boxes(k, 0) = static_cast<float>(int64_t{k * images / count});
    for (int axis = 0; axis < 2; ++axis) {
      const float corner = boxes(k, first + axis) =
          uniform(0, static_cast<float>(scene[1 - axis] - 33));
      boxes(k, first + axis + 2) = (rotated ? 0 : corner) + uniform(2, 33);
    }
    if (rotated) boxes(k, first + 4) = uniform(-3, 3);
  }
  return boxes;
}

template <class Pool>
costs pooled(executor& ex, const dims<4>& shape, int64_t count, bool rotated, const Pool& pool) {
  input<4> x(ex, shape);
  const auto rois = boxes_in(ex, count, shape[0], {shape[2], shape[3]}, rotated);
  return passes_of(ex, pool(x.marked(), rois));
}

costs suppressed(executor& owner, int64_t count, int64_t times, bool rotated) {
  const auto boxes = boxes_in(owner, count * times, 0, {250 * times, 250}, rotated);
  const auto scores = random<float, 1>(owner, {count * times});
  strida::selection kept(owner, count * times);
  const cost spent = cost_of([&](executor& ex) {
    rotated ? strida::nms_rotated(ex, kept, boxes, scores, {0.5})
            : strida::nms(ex, kept, boxes, scores, {0.5});
  });
  return {{spent}, static_cast<double>(count * times) * kept.count()()};
}

/// The generated street, `times` over, one above the other.
struct streets {
  strida::voxel_options options = example::street;
  std::vector<example::point> points;

  explicit streets(int64_t times) {
    const auto height = static_cast<float>(options.range[5] - options.range[2]);
    options.range[5] = options.range[2] + height * static_cast<float>(times);
    for (const example::point& p : example::generate_scan()) {
      for (int64_t level = 0; level < times && p[2] < example::street.range[5]; ++level)
        points.push_back({p[0], p[1], p[2] + height * static_cast<float>(level)});
    }
  }
};

costs sparse(executor& owner, int64_t times, bool pools) {
  constexpr strida::pool_map_options window{.kernel_size = 3, .stride = 2, .padding = 1};
  const streets scan(6 * times);
  const auto voxels = strida::voxelize(owner, example::view_of(scan.points), scan.options);
  if (!pools)
    return {{cost_of([&](executor& ex) { strida::make_pool_map(ex, voxels.sites(), window); })}};
  const auto map = strida::make_pool_map(owner, voxels.sites(), window);
  input<2> x(owner, {voxels.sites().size(), 64});
  return passes_of(owner, strida::sparse_max_pool3d(x.marked(), map));
}

tensor<std::int32_t, 1> indices_below(executor& ex, int64_t count, int64_t end) {
  return random<std::int32_t, 1>(ex, {count}, 0, static_cast<float>(end - 1));
}

using scaled_case = std::function<costs(executor&, int64_t times)>;

void print_row(const char* name, const char* grows, const scaled_case& run) {
  executor ex;
  const costs small = run(ex, 1);
  const costs large = run(ex, 10);
  std::printf("| %s | %s | %.0f |", name, grows, small.job > 0 ? large.job / small.job : 10);
  for (std::size_t pass = 0; pass < 2; ++pass) {
    if (pass >= small.passes.size()) {
      std::printf(" | | |");
      continue;
    }
    const cost &from = small.passes[pass], &to = large.passes[pass];
    std::printf(" %.3g | %.1f | %.1f → %.1f |", 1e3 * from.seconds, to.seconds / from.seconds,
                from.workspace / 1e6, to.workspace / 1e6);
  }
  std::printf("\n");
  std::fflush(stdout);
}

void report_all(std::string_view wanted) {
  using strida::resize_mode;
  const auto report = [&](const char* name, const char* grows, const scaled_case& run) {
    if (std::string_view(name).find(wanted) != std::string_view::npos) print_row(name, grows, run);
  };
  std::printf(
      "| case | what grows | job, × | forward, ms | × | workspace, MB | backward, ms | × | "
      "workspace, MB |\n|---|---|---|---|---|---|---|---|---|\n");
  report("a plain copy of 8 MB", "bytes", [](executor& owner, int64_t t) {
    input<1> x(owner, {2'000'000 * t});
    return costs{{cost_of([&](executor& ex) {
      plain_copy(ex, x.gradient.data(), x.values.data(), bytes_of(x.values));
    })}};
  });
  report("grid_sample C128", "H, Ho", [](executor& ex, int64_t t) {
    return sampled(ex, {24, 128, 64 * t, 176}, 24 * t, 176, false);
  });
  report("grid_sample C4", "H, Ho", [](executor& ex, int64_t t) {
    return sampled(ex, {24, 4, 64 * t, 176}, 24 * t, 176, false);
  });
  report("grid_sample 1080p", "H, Ho", [](executor& ex, int64_t t) {
    return sampled(ex, {1, 3, 1080 * t, 1920}, 1080 * t, 1920, true);
  });
  report("volume C=1", "D, Do", [](executor& ex, int64_t t) { return volume(ex, 1, 96, t); });
  report("volume C=16", "D, Do", [](executor& ex, int64_t t) { return volume(ex, 16, 48, t); });
  report("affine_grid volume", "D", [](executor& ex, int64_t t) {
    input<3> theta(ex, {2, 3, 4});
    return passes_of(ex, strida::affine_grid(theta.marked(), {96 * t, 96, 96}));
  });
  report("multi_scale_deformable_attn", "H, Q", attention);
  report("bicubic x2 (8, 64, 64, 64)", "H", [](executor& ex, int64_t t) {
    return resized(ex, {8, 64, 64 * t, 64}, {{128 * t, 128}, resize_mode::bicubic});
  });
  report("bicubic x2 1080p", "H", [](executor& ex, int64_t t) {
    return resized(ex, {1, 3, 1080 * t, 1920}, {{2160 * t, 3840}, resize_mode::bicubic});
  });
  report("antialiased 1080p to 360p", "H", [](executor& ex, int64_t t) {
    return resized(ex, {1, 3, 1080 * t, 1920},
                   {.size = {360 * t, 640}, .mode = resize_mode::bilinear, .antialias = true});
  });
  report("ps_roi_pool", "H, rois", [](executor& ex, int64_t t) {
    return pooled(ex, {4, 1078, 84 * t, 84}, 512 * t, false, [](auto x, const auto& rois) {
      return strida::ps_roi_pool(x, rois, {{7, 7}, 1, strida::roi_convention::rfcn});
    });
  });
  report("ps_roi_align", "H, rois", [](executor& ex, int64_t t) {
    return pooled(ex, {4, 1078, 84 * t, 84}, 512 * t, false, [](auto x, const auto& rois) {
      return strida::ps_roi_align(x, rois, {{7, 7}});
    });
  });
  report("roi_align", "H, rois", [](executor& ex, int64_t t) {
    return pooled(ex, {2, 256, 100 * t, 136}, 1000 * t, false, [](auto x, const auto& rois) {
      return strida::roi_align(x, rois, {{7, 7}, 1, 2});
    });
  });
  report("roi_align_rotated", "H, rois", [](executor& ex, int64_t t) {
    return pooled(ex, {2, 256, 100 * t, 136}, 1000 * t, true, [](auto x, const auto& rois) {
      return strida::roi_align_rotated(x, rois, {{7, 7}, 1, 2});
    });
  });
  report("box encode", "N", [](executor& ex, int64_t t) {
    input<3> a(ex, {1, 5, 1'000'000 * t}, 0, 60), b(ex, {1, 5, 1'000'000 * t}, 0, 60);
    return passes_of(ex, strida::rotated_box_encode(a.marked(), b.marked()));
  });
  report("box decode", "N", [](executor& ex, int64_t t) {
    input<3> a(ex, {1, 5, 1'000'000 * t}, 0, 60), b(ex, {1, 5, 1'000'000 * t});
    return passes_of(ex, strida::rotated_box_decode(a.marked(), b.marked()));
  });
  report("box_iou 2000 x 2000", "N", [](executor& ex, int64_t t) {
    input<2> a(ex, boxes_in(ex, 2000 * t, 0, {250, 250}, false));
    input<2> b(ex, boxes_in(ex, 2000, 0, {250, 250}, false));
    return passes_of(ex, strida::box_iou(a.marked(), b.marked()));
  });
  report("box_iou_rotated 700 x 700", "N", [](executor& ex, int64_t t) {
    const auto a = boxes_in(ex, 700 * t, 0, {100, 100}, true);
    const auto b = boxes_in(ex, 700, 0, {100, 100}, true);
    return passes_of(ex, strida::box_iou_rotated(a, b));
  });
  report("nms 20,000", "boxes, scene",
         [](executor& ex, int64_t t) { return suppressed(ex, 20000, t, false); });
  report("nms_rotated 3,000", "boxes, scene",
         [](executor& ex, int64_t t) { return suppressed(ex, 3000, t, true); });
  report("voxelize", "points, range", [](executor&, int64_t t) {
    const streets scan(t);
    return costs{{cost_of(
        [&](executor& ex) { strida::voxelize(ex, example::view_of(scan.points), scan.options); })}};
  });
  report("make_pool_map", "sites", [](executor& ex, int64_t t) { return sparse(ex, t, false); });
  report("sparse pool C64", "sites", [](executor& ex, int64_t t) { return sparse(ex, t, true); });
  report("sparse_conv C32", "sites", [](executor& ex, int64_t t) {
    const streets scan(t);
    const auto voxels = strida::voxelize(ex, example::view_of(scan.points), scan.options);
    const auto map = strida::make_window_map(
        ex, voxels.sites(), {.kernel_size = 3, .kind = strida::window_kind::submanifold});
    input<2> x(ex, {voxels.sites().size(), 32});
    input<5> weight(ex, {32, 3, 3, 3, 32});
    return passes_of(ex, strida::sparse_conv(x.marked(), weight.marked(), map));
  });
  report("deform_conv2d C64", "H", [](executor& ex, int64_t t) {
    input<4> x(ex, {1, 64, 128 * t, 128}), offset(ex, {1, 18, 128 * t, 128}, -2, 2),
        weight(ex, {64, 64, 3, 3});
    return passes_of(
        ex, strida::deform_conv2d(x.marked(), offset.marked(), weight.marked(), {.padding = 1}));
  });
  report("matmul 10 x 64", "rows", [](executor& ex, int64_t t) {
    input<2> a(ex, {384000 * t, 10}), b(ex, {10, 64});
    return passes_of(ex, strida::matmul(a.marked(), b.marked()));
  });
  report("matmul by a shared 256 x 256", "batches", [](executor& ex, int64_t t) {
    input<3> a(ex, {200 * t, 8, 256});
    input<2> b(ex, {256, 256});
    return passes_of(ex, strida::matmul(a.marked(), b.marked()));
  });
  report("matmul of a shared 256 x 256", "batches", [](executor& ex, int64_t t) {
    input<2> a(ex, {256, 256});
    input<3> b(ex, {200 * t, 256, 8});
    return passes_of(ex, strida::matmul(a.marked(), b.marked()));
  });
  report("segment_max C64", "rows, groups", [](executor& ex, int64_t t) {
    const auto groups =
        strida::make_segments(ex, indices_below(ex, 70000 * t, 16000 * t), 16000 * t);
    input<2> x(ex, {70000 * t, 64});
    return passes_of(ex, strida::segment_max(x.marked(), groups));
  });
  report("bev_pool C80", "rows, cells", [](executor& ex, int64_t t) {
    const auto cells =
        strida::make_segments(ex, indices_below(ex, 200000 * t, 16384 * t), 16384 * t);
    input<2> x(ex, {200000 * t, 80});
    return passes_of(ex, strida::bev_pool(x.marked(), cells, {1, 1, 128 * t, 128}));
  });
  report("bev_pool_v2 C80", "entries, pixels, cells", [](executor& ex, int64_t t) {
    const int64_t entries = 200000 * t;
    const auto of_depth = indices_below(ex, entries, entries),
               of_pixel = indices_below(ex, entries, 4224 * t),
               of_cell = indices_below(ex, entries, 16384 * t);
    input<1> depth(ex, {entries});
    input<2> x(ex, {4224 * t, 80});
    return passes_of(ex, strida::bev_pool_v2(depth.marked(), x.marked(), of_depth, of_pixel,
                                             of_cell, {1, 1, 128 * t, 128}));
  });
  report("farthest_points, a quarter", "points", [](executor& ex, int64_t t) {
    const streets scan(t);
    const auto cloud = unsqueeze(example::view_of(scan.points), 0);
    return passes_of(ex, strida::farthest_points(cloud, cloud.extent(1) / 4));
  });
  report("knn 16", "points, queries", [](executor& ex, int64_t t) {
    const streets scan(t);
    const auto cloud = unsqueeze(example::view_of(scan.points), 0);
    return passes_of(ex, strida::knn(cloud, cloud, 16));
  });
  report("ball_query 32", "points, centres", [](executor& ex, int64_t t) {
    const streets scan(t);
    const auto cloud = unsqueeze(example::view_of(scan.points), 0);
    return passes_of(ex, strida::ball_query(cloud, cloud, {0.8, 32}));
  });
  report("topk 500", "values", [](executor& owner, int64_t t) {
    const auto x = random<float, 1>(owner, {324000 * t});
    return costs{{cost_of([&](executor& ex) { strida::topk(ex, x, 500); })}};
  });
  report("`a * sigmoid(b)`", "H", [](executor& ex, int64_t t) {
    input<4> a(ex, {16, 64, 128 * t, 128}), b(ex, {16, 64, 128 * t, 128});
    return passes_of(ex, a.marked() * strida::sigmoid(b.marked()));
  });
  report("mean of each channel", "H", [](executor& ex, int64_t t) {
    input<4> a(ex, {16, 64, 128 * t, 128});
    return passes_of(ex, strida::mean(a.marked(), {0, 2, 3}));
  });
  for (const skewed_case& each : skewed_cases()) {
    report(each.name.c_str(), each.grows,
           [&](executor& ex, int64_t t) { return costs{{cost_of(each.prepare(ex, t))}}; });
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  const strida::status outcome =
      strida::try_call([&] { bench::report_all(argc > 1 ? argv[1] : ""); });
  std::fputs(outcome.message(), stderr);
  return outcome.ok() ? 0 : 1;
}
