// What runs on the device, what is refused, and what a failure leaves behind. It steers the
// stand-in.

#include <cstdlib>
#include <functional>
#include <optional>
#include <string>

#include "reference/detection.hpp"
#include "reference/expressions.hpp"
#include "stand_in/interface.hpp"
#include "support/checks.hpp"

namespace test {
namespace {

using strida::roi_convention;
using strida::with_grad;

/// Arrays in awkward layouts. `strict` has no host to fall back on.
struct scene {
  executor ex;
  strida::ascend::executor strict{ex.stream()};
  random rng{1};
  array image = rounded_to<float>(rng.uniform({2, 4, 5, 7}, -1, 1));
  array grid = rng.multiples({2, 5, 7, 2}, -1, 1, 0x1p-8);
  array rois{{3, 5}, {1, 0.5, 1, 4.5, 3, 0, 0, 0, 6, 4, 1, 2, 2, 3, 3}};
  placed<float, 4> x{ex, image, layout{image.shape, {150, 1, -30, 4}, 123, 310}};
  placed<float, 4> dx{ex, blank(image.shape), layout{image.shape, {140, 35, 7, -1}, 7, 290}};
  placed<float, 4> y{ex, blank(image.shape), layout::channels_last(image.shape)};
  placed<float, 4> g{ex, grid};
  placed<float, 2> r{ex, rois};
  placed<float, 3> boxes{ex, array({1, 5, 1}, {0, 0, 4, 4, 10})};

  /// Every operator that CANN has, in each direction that it has.
  void run_everything() {
    const auto marked = with_grad(x.view, dx.view, strida::accumulate);
    const auto pooled = strida::ps_roi_pool(marked, r.view, {{2, 2}, 1, roi_convention::caffe});
    const auto resized = strida::upsample_bicubic2d(strida::grid_sample(marked, g.view), {{2, 2}});
    strida::backward(strict, pooled);
    strida::value_and_grad(strict, y.view.slice(2, 0, 2).slice(3, 0, 2), resized / 2);
    strida::eval(strict, pooled);
    strida::copy_to_host(
        strict, strida::eval(strict, strida::rotated_box_decode(boxes.view, boxes.view * 0)));
  }
};

TEST_CASE_FIXTURE(scene, "ascend: the operators go to CANN's own") {
  run_everything();
  for (const char* name : {"aclnnGridSampler2D", "aclnnGridSampler2DBackward",
                           "aclnnUpsampleBicubic2d", "aclnnUpsampleBicubic2dBackward"})
    CHECK(stand_in_calls_to(name) > 0);
  CHECK(stand_in_calls_to("aclopCompileAndExecute") >= 3);
}

TEST_CASE_FIXTURE(scene,
                  "ascend: arithmetic around an operator only queues work, in both directions") {
  const auto tree = [](const auto& input, const auto& points, const auto& gain) {
    return 1 - relu(grid_sample(input, points * 0.5) * gain - 0.125) / (gain + 2);
  };
  const array gain = rng.multiples({4, 1, 1}, 0.5, 1.5, 0.125);
  const placed<float, 3> k(ex, gain), dk(ex, blank(gain.shape));
  const auto calls = [&] {
    strida::value_and_grad(strict, y.view,
                           tree(with_grad(x.view, dx.view), g.view, with_grad(k.view, dk.view)));
  };
  calls();
  const auto waits_copies_and_allocations = [] {
    return stand_in_calls_to("aclrtSynchronizeStream") + stand_in_calls_to("aclrtMemcpy") +
           stand_in_calls_to("aclrtMalloc");
  };
  const int before = waits_copies_and_allocations();
  calls();
  CHECK(waits_copies_and_allocations() == before);
  check_close(y.read(), tree(image, grid, gain), tolerance_for<float>(1));
  check_close(
      dx.read(),
      finite_differences([&](const array& a) { return sum(tree(a, grid, gain)).values[0]; }, image),
      {1e-5});
  check_close(
      dk.read(),
      finite_differences([&](const array& a) { return sum(tree(image, grid, a)).values[0]; }, gain),
      {1e-5});

  const placed<float, 1> levels(ex, array({5}, {-3, 0.5, 1.5, 254.6, INFINITY}));
  const auto bytes = strida::eval(strict, strida::cast<std::uint8_t>(levels.view));
  check_values(values_of(ex, bytes), {0, 0, 2, 255, 255});
  check_values(values_of(ex, strida::eval(strict, strida::cast<std::int8_t>(-levels.view))),
               {3, 0, -2, -128, -128});
}

TEST_CASE_FIXTURE(scene, "ascend: what CANN cannot do is refused by name, with nothing written") {
  const auto marked = with_grad(x.view, dx.view);
  const auto refused = [&](const auto& expression, std::initializer_list<const char*> parts) {
    check_error([&] { strida::eval(strict, expression); }, parts);
  };
  refused(strida::map([](float v) { return v; }, x.view),
          {"strida::map", "CANN cannot", "host_fallback"});
  const auto wide = strida::cast<double>(x.view);
  refused(strida::sin(strida::tanh(wide)), {"strida::tanh", "aclnnTanh takes no doubles"});
  refused(strida::matmul(wide, permute(wide, {0, 1, 3, 2})), {"strida::matmul", "no doubles"});
  refused(strida::conv2d(x.view, x.view, {.padding = 256}), {"strida::conv2d", "at most 255"});
  refused(strida::interpolate(x.view, {{2, 2}, strida::resize_mode::area}), {"do not divide"});
  refused(strida::upsample_bicubic2d(x.view, {{4, 4}, false, {0.5, 0}}),
          {"upsample_bicubic2d", "the scale 0.5"});
  refused(strida::ps_roi_pool(x.view, r.view, {{2, 2}, 1, roi_convention::torchvision}),
          {"torchvision"});
  refused(strida::ps_roi_pool(x.view, r.view, {{1, 4}, 1, roi_convention::rfcn}),
          {"square", "(1, 4)"});
  refused(strida::rotated_box_decode(boxes.view, boxes.view, {.max_log_ratio = 4}),
          {"max_log_ratio"});
  check_error([&] { strida::reserve_sites(strict, {1, 2, 2, 2}, 4); }, {"no sparse pooling"});
  const placed<float, 3> d_boxes(ex, blank({1, 5, 1}));
  check_error(
      [&] {
        strida::backward(
            strict, strida::rotated_box_encode(boxes.view, with_grad(boxes.view, d_boxes.view)));
      },
      {"rotated_box_encode", "no backward"});

  // In each, a step that CANN can do comes before the one that it cannot.
  check_error(
      [&] {
        strida::backward(strict, marked + strida::erf(strida::cast<double>(marked)) * marked);
      },
      {"strida::erf"});
  const placed<float, 2> outside(ex, array({1, 5}, {0, -4, 0, 2, 2}));
  const auto pooled = strida::ps_roi_pool(marked, outside.view, {{2, 2}, 1, roi_convention::rfcn});
  check_error([&] { strida::backward(strict, strida::sum(marked) + strida::sum(pooled)); },
              {"roi 0 has -4"});
  check_close(dx.read(), blank(image.shape));
}

/// One call of a pass, and the chips on which it needs no host.
struct routed {
  const char* chips;
  const char* kernel;  // on the 910B
  std::function<array(scene&, strida::ascend::executor&)> call;
};

/// Both passes of make(scene, input).
template <class Make>
void add_passes(std::vector<routed>& all, const routed& forward, const routed& backward,
                const Make& make) {
  all.push_back({forward.chips, forward.kernel, [make](scene& s, auto& ex) {
                   const auto result = strida::eval(ex, make(s, s.x.view));
                   ex.synchronize();
                   return values_of(s.ex, result);
                 }});
  all.push_back({backward.chips, backward.kernel, [make](scene& s, auto& ex) {
                   const auto result = make(s, with_grad(s.x.view, s.dx.view));
                   strida::backward(ex, result * result);
                   return s.dx.read();
                 }});
}

std::vector<routed> routes() {
  using enum strida::resize_mode;
  constexpr const char *all = "310 310B1 310P3 910A 910B3 ", *most = "310P3 910A 910B3 ",
                       *trainers = "910A 910B3 ", *later = "910B3 ";
  std::vector<routed> list;
  const auto add = [&](const char* on, const char* kernel, const char* back_on,
                       const char* back_kernel, const auto& make) {
    add_passes(list, {on, kernel, {}}, {back_on, back_kernel, {}}, make);
  };
  for (const auto mode : {strida::interpolation::bilinear, strida::interpolation::bicubic}) {
    const bool has = mode == strida::interpolation::bilinear;
    add(has ? all : "", "aclnnGridSampler2D", has ? trainers : "", "aclnnGridSampler2DBackward",
        [mode](scene& s, const auto& x) { return grid_sample(x, s.g.view, {mode}); });
  }
  add(trainers, "aclnnGridSampler3D", trainers, "aclnnGridSampler3DBackward",
      [](scene& s, const auto& x) {
        return grid_sample(unsqueeze(x, 0), s.g.view.reshape({1, 2, 2, 5, 7}).slice(4, 0, 3),
                           {.padding = strida::padding::border, .align_corners = true});
      });
  const struct {
    strida::interpolate_options options;
    const char *forward, *backward;
  } resizings[] = {
      {{{3, 9}, bicubic}, "aclnnUpsampleBicubic2d", "aclnnUpsampleBicubic2dBackward"},
      {{{10, 14}, nearest, false, {2, 2}},
       "aclnnUpsampleNearest2d",
       "aclnnUpsampleNearest2dBackward"},
      {{{3, 9}, nearest_exact},
       "aclnnUpsampleNearestExact2d",
       "aclnnUpsampleNearestExact2dBackward"},
      {{{3, 9}, bilinear, true}, "aclnnUpsampleBilinear2d", "aclnnUpsampleBilinear2dBackwardV2"},
      {{{3, 2}, bilinear, false, {}, true},
       "aclnnUpsampleBilinear2dAA",
       "aclnnUpsampleBilinear2dAABackward"},
      {{{3, 2}, bicubic, false, {}, true},
       "aclnnUpsampleBicubic2dAA",
       "aclnnUpsampleBicubic2dAAGrad"},
      {{{1, 7}, area}, "aclnnAvgPool2d", "aclnnAvgPool2dBackward"},
      {{{7, 10}, bilinear, false, {1.5, 1.5}}, nullptr, nullptr}};
  for (const auto& each : resizings) {
    const char* const on = each.forward == nullptr ? "" : later;
    const bool is_plain = &each == resizings;
    add(is_plain ? all : on, each.forward, is_plain ? trainers : on, each.backward,
        [options = each.options](scene&, const auto& x) { return interpolate(x, options); });
  }
  for (const double scale : {1, 2}) {
    add(scale == 1 ? most : "", "aclnnRoiAlignV2", scale == 1 ? trainers : "",
        "aclnnRoiAlignV2Backward", [scale](scene& s, const auto& x) {
          return roi_align(x, s.r.view, {{2, 3}, scale});
        });
  }
  add(later, "aclnnMultiScaleDeformableAttnFunction", later,
      "aclnnMultiScaleDeformableAttentionGrad", [](scene& s, const auto& x) {
        const auto places = s.g.view.reshape({1, 35, 1, 2, 1, 2});
        return multi_scale_deformable_attn(reshape(x, {1, 35, 1, 8}), {{4, 5}, {3, 5}}, places,
                                           places.select(5, 0));
      });
  add(all, "aclopCompileAndExecute", trainers, "aclopCompileAndExecute",
      [](scene& s, const auto& x) {
        return ps_roi_pool(x, s.r.view, {{2, 2}, 1, roi_convention::caffe});
      });
  add(all, "aclnnFlip", all, "aclnnReduceSum", [](scene&, const auto& x) {
    return affine_grid(slice(slice(select(x, 1, 0), 1, 0, 2), 2, 0, 3), {3, 4});
  });
  add(all, "aclnnClampMin", all, "aclnnClampMin",
      [](scene&, const auto& x) { return relu(strida::cast<double>(x)); });
  add(most, "aclnnAtan", most, "aclnnSin", [](scene&, const auto& x) { return atan(x) + cos(x); });
  add(later, "aclnnExp", later, "aclnnErf", [](scene&, const auto& x) { return gelu(exp(x)); });
  add(trainers, "aclnnLtTensor", trainers, "aclnnSWhere", [](scene&, const auto& x) {
    return where(x > 0 && x != 0.5, clamp(x, 0.2, 0.7), floor(x * 3) * (x % 0.25));
  });
  add(most, "aclnnAmax", trainers, "aclnnEqTensor", [](scene&, const auto& x) {
    return max(x, {0, 2});
  });
  add(most, "aclnnSoftmax", most, "aclnnSoftmax",
      [](scene&, const auto& x) { return softmax(x, 1); });
  add(trainers, "aclnnLayerNorm", trainers, "aclnnSqrt",
      [](scene& s, const auto& x) { return layer_norm(x) * s.x.view; });
  add(later, "aclnnBatchMatMul", later, "aclnnBatchMatMul", [](scene& s, const auto& x) {
    return matmul(s.r.view, x) +
           sum(matmul(select(select(x, 0, 0), 0, 0), permute(select(x, 0, 1), {0, 2, 1})));
  });
  add(later, "aclnnConvolution", later, "aclnnConvolutionBackward", [](scene&, const auto& x) {
    return conv2d(x, slice(slice(x, 1, 0, 2), 2, 0, 2), {.stride = 2, .padding = {1, 2}});
  });
  add(later, "aclnnConvolution", later, "aclnnConvolutionBackward", [](scene&, const auto& x) {
    return conv_transpose2d(x, permute(x, {1, 0, 2, 3}) / 4,
                            {.stride = 2, .output_padding = {1, 0}, .groups = 2});
  });
  add(later, "aclnnSoftmax", later, "aclnnBatchMatMul", [](scene&, const auto& x) {
    const auto keys = slice(slice(x, 1, 0, 2), 2, 0, 3);
    return scaled_dot_product_attention(x, keys, keys * 2, {strida::causal_mask::lower_right});
  });
  add(later, "aclnnMaxPool", later, "aclnnMaxPool", [](scene&, const auto& x) {
    return max_pool2d(relu(x) + 1, {3, 2, 1});
  });
  add(later, "aclnnAvgPool2d", later, "aclnnAvgPool2dBackward", [](scene&, const auto& x) {
    return avg_pool2d(x, {2, 2, {0, 1}, true, false});
  });
  add(later, "aclnnSort", later, "aclnnScatterAdd",
      [](scene&, const auto& x) { return sort(x, 2, {.descending = true}); });
  const auto indices = [](int first, int end) { return strida::arange(first, end); };
  add(trainers, "aclnnIndexSelect", later, "aclnnIndexAdd",
      [=](scene&, const auto& x) { return take(x, indices(-1, 4)); });
  add(later, "aclnnScatterAdd", later, "aclnnGather", [=](scene&, const auto& x) {
    return scatter_sum(x, 3, reshape(indices(0, 7) % 3, {1, 1, 1, 7}), 4);
  });
  const auto add_forward = [&](const char* on, const char* kernel, const auto& make) {
    list.push_back(
        {on, kernel, [make](scene& s, auto& ex) { return values_of(s.ex, make(s, ex)); }});
  };
  add_forward(trainers, "aclnnAmin", [](scene& s, auto& ex) {
    return eval(ex, argmax(relu(s.x.view - 0.75), {1, 3}));
  });
  add_forward(later, "aclnnSort",
              [](scene& s, auto& ex) { return topk(ex, relu(s.x.view), 5).indices; });
  add_forward(trainers, "aclnnSearchSorted", [](scene& s, auto& ex) {
    return eval(ex, searchsorted(strida::linspace(-1, 1, 9), s.x.view));
  });
  add_forward(most, "aclnnMinimum", [](scene& s, auto& ex) {
    return eval(ex, box_iou(s.r.view.slice(1, 1, 5), s.r.view.slice(1, 1, 5) + 1));
  });
  for (const bool backward : {false, true}) {
    list.push_back({later, "aclnnIndexAdd", [=](scene& s, auto& ex) {
                      const auto groups =
                          make_segments(ex, indices(0, 5) % 3 * 2, 3, {.drop_outside = true});
                      const auto means = segment_mean(
                          select(select(with_grad(s.x.view, s.dx.view), 0, 0), 0, 0), groups);
                      if (!backward) return values_of(s.ex, eval(ex, means));
                      strida::backward(ex, means * means);
                      return s.dx.read();
                    }});
  }
  list.push_back({later, "aclnnCast", [](scene& s, auto& ex) {
                    return values_of(
                        s.ex, strida::eval(ex, strida::cast<strida::bfloat16>(s.x.view) * 2));
                  }});
  list.push_back({most, "aclopCompileAndExecute", [](scene& s, auto& ex) {
                    return values_of(s.ex, strida::eval(ex, strida::rotated_box_decode(
                                                                s.boxes.view, s.boxes.view * 0)));
                  }});
  return list;
}

TEST_CASE("ascend: each chip runs what it has a kernel for, and the rest goes through the host") {
  const std::vector<routed> all = routes();
  for (std::size_t number = 0; number < all.size(); ++number) {
    std::optional<array> first;
    for (const std::string chip : {"310", "310B1", "310P3", "910A", "910B3"}) {
      INFO("call ", number, " on the ", chip);
      stand_in_set_chip(("Ascend" + chip).c_str());
      scene s;
      const routed& route = all[number];
      const array got = route.call(s, s.ex);
      if (first) check_close(got, *first, {1e-4, 1e-4});
      if (!first) first = got;
      if (std::string(route.chips).find(chip + " ") == std::string::npos) {
        check_error([&] { route.call(s, s.strict); }, {"CANN cannot", "host_fallback"});
        continue;
      }
      const int before = stand_in_calls_to(route.kernel);
      check_close(route.call(s, s.strict), got);
      if (chip == "910B3") CHECK(stand_in_calls_to(route.kernel) > before);
    }
  }
  CHECK(stand_in_refusals() == 0);
}

TEST_CASE_FIXTURE(scene, "ascend: an empty argument, which CANN does not take") {
  const auto none = r.view.slice(1, 0, 0);
  const auto products = strida::eval(strict, matmul(none, none.permute({1, 0})));
  check_values(values_of(ex, products), std::vector<double>(9, 0));
  auto values = strida::empty<float>(strict, {3, 1});
  auto places = strida::empty<std::int32_t>(strict, {3, 1});
  strida::topk(strict, values, places, none);
  check_values(values_of(ex, places), {-1, -1, -1});

  const auto shallow = x.view.slice(3, 0, 0);
  const auto means = broadcast(mean(x.view, 2, strida::keepdims), x.view.shape());
  check_close(values_of(ex, scaled_dot_product_attention(shallow, shallow, x.view)),
              values_of(ex, means), {1e-6});
}

TEST_CASE_FIXTURE(scene, "ascend: an operator that CANN lacks is refused by its name") {
  const auto refused = [&](const char* name, const auto& expression) {
    check_error([&] { strida::eval(strict, expression); }, {name, "host_fallback"});
  };
  const auto cloud = x.view.select(1, 0).slice(2, 0, 3);
  const auto solids = x.view.select(1, 0);
  refused("deform_conv2d",
          strida::deform_conv2d(x.view, x.view, x.view.slice(2, 0, 1).slice(3, 0, 1), {}));
  refused("knn", strida::knn(cloud, cloud, 2));
  refused("farthest_points", strida::farthest_points(cloud, 2));
  refused("points_in_boxes", strida::points_in_boxes(cloud, solids));
  refused("box_iou3d", strida::box_iou3d(solids.select(0, 0), solids.select(0, 1)));
  check_error([&] { strida::nms(strict, r.view.slice(1, 1, 5), r.view.select(1, 0), {0.5}); },
              {"nms", "host_fallback"});
}

TEST_CASE("ascend: devices, streams, and memory that outlives its queued work") {
  strida::tensor<float, 1, executor::space> survivor;
  REQUIRE(aclInit(nullptr) % 100002 == 0);
  REQUIRE(aclrtSetDevice(0) == 0);
  {
    strida::ascend::executor second({.device = 1});
    const float values[] = {1, 2};
    survivor = strida::copy_to(second, strida::make_view(values, {2}));
    strida::assign(second, survivor, strida::slice(survivor * 2 + survivor, 0, 0, 2));
    strida::eval(second, survivor * 2);
    second.release_workspace();
    CHECK(strida::copy_to_host(second, survivor)(1) == 6);
    CHECK(strida::ascend::executor().device() == 0);
  }
  survivor = {};
  check_error([] { strida::ascend::executor({.device = 2}); }, {"device", "the 2 devices"});
  CHECK(stand_in_live_objects() == 0);
  CHECK(stand_in_refusals() == 0);
}

TEST_CASE("ascend: a failure at each call in turn is reported, and leaks nothing") {
  int number = 1;
  for (;; ++number) {
    CAPTURE(number);
    std::string failed;
    {
      scene s;
      stand_in_fail_call(number);
      const strida::status outcome = strida::try_call([&] {
        strida::ascend::executor fresh;
        s.run_everything();
        strida::copy_to(fresh, strida::make_view(s.rois.values.data(), {3, 5}).flip(0));
        fresh.synchronize();
        s.strict.synchronize();
        if (stand_in_failed_call() == nullptr) stand_in_fail_call(0);
      });
      if (stand_in_failed_call() == nullptr) {
        CHECK(outcome.ok());
        break;
      }
      failed = stand_in_failed_call();
      const std::string message = outcome.message();
      REQUIRE_MESSAGE(message.find(failed + ": expected success") != std::string::npos, failed,
                      ": ", message);
      REQUIRE(message.find("injected into " + failed) != std::string::npos);
      s.run_everything();
    }
    REQUIRE_MESSAGE(stand_in_live_objects() == 0, failed);
  }
  CHECK(number > 300);
  CHECK(stand_in_refusals() == 0);
}

TEST_CASE("ascend: the stand-in keeps CANN's rules") {
  executor ex;
  const placed<float, 1> x(ex, array({9}, 1));
  const std::int64_t extent = 8, forwards = 1, backwards = -1;
  CHECK(aclCreateTensor(&extent, 1, 0, &forwards, 0, 2, &extent, 1, x.view.data() + 1) == nullptr);
  CHECK(aclCreateTensor(&extent, 1, 0, &backwards, 7, 2, &extent, 1, x.view.data()) == nullptr);
  CHECK(aclCreateTensor(&extent, 1, 0, &forwards, 1, 2, &extent, 1, x.view.data()) == nullptr);

  // Queued work has not run yet, and then finds that its memory has gone.
  strida::assign(ex, x.view, 2);
  float first = 0;
  REQUIRE(aclrtMemcpy(&first, 4, x.view.data(), 4, 2) == 0);
  CHECK(first == 1);
  void* memory = nullptr;
  CHECK(aclrtMalloc(&memory, 0, 0) != 0);
  REQUIRE(aclrtMalloc(&memory, 64, 0) == 0);
  strida::assign(ex, strida::make_view<executor::space>(static_cast<float*>(memory), {9}), x.view);
  REQUIRE(aclrtFree(memory) == 0);
  check_error([&] { ex.synchronize(); }, {"aclrtSynchronizeStream", "has been freed"});
}

}  // namespace
}  // namespace test
