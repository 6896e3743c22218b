// Offsets past 2^31. Only the few pages that the views touch are ever used on the host.

#include <cstdint>

#include "support/checks.hpp"

namespace test::far_offsets_cases {
namespace {

TEST_CASE("every operator on a view whose rows lie 2^31 elements apart") {
  using T = strida::half;
  constexpr std::int64_t far = std::int64_t{1} << 31;
  executor owner;
  auto memory = strida::empty<T>(owner, {far + 64});
  const auto rows = [&](int first, int cols) {
    return strida::make_view<executor::space>(memory.data() + first, {2, cols}, {far, 1});
  };
  const auto image = rows(0, 2).reshape({1, 1, 2, 2});
  const auto d_image = rows(8, 2).reshape({1, 1, 2, 2});
  const auto marked = strida::with_grad(image, d_image);
  for_each_executor([&](executor& ex) {
    const auto check_mean = [&](const auto& mean) {
      check_values(values_of(ex, mean), {2.5});
      strida::assign(ex, d_image, filler);
      strida::backward(ex, mean, 1, strida::aliasing::assume_disjoint);
      check_values(values_of(ex, d_image), {0.25, 0.25, 0.25, 0.25});
    };
    strida::assign(ex, image, placed<T, 4>(ex, array({1, 1, 2, 2}, {1, 2, 3, 4})).view);
    const placed<float, 4> grid(ex, array({1, 1, 1, 2}));
    const placed<float, 4> d_grid(ex, blank({1, 1, 1, 2}));
    check_mean(strida::grid_sample(marked, strida::with_grad(grid.view, d_grid.view)));
    check_values(d_grid.read(), {1, 2});
    check_mean(strida::upsample_bicubic2d(marked, {{1, 1}}));
    const placed<float, 2> roi(ex, array({1, 5}, {0, 0, 0, 1, 1}));
    check_mean(strida::ps_roi_pool(marked, roi.view, {{1, 1}, 1, strida::roi_convention::rfcn}));
    const placed<float, 2> whole(ex, array({1, 5}, {0, 0, 0, 2, 2}));
    check_mean(strida::roi_align(marked, whole.view, {{1, 1}, 1, 1, true}));
    check_mean(strida::mean(marked));
    const placed<float, 5> centre(ex, array({1, 1, 1, 1, 3})),
        weight(ex, array({1, 1, 1, 1, 1}, 1));
    check_values(values_of(ex, strida::grid_sample(image.reshape({1, 1, 2, 1, 2}), centre.view)),
                 {2.5});
    const placed<float, 6> middle(ex, array({1, 1, 1, 1, 1, 2}, 0.5));
    check_values(
        values_of(ex, strida::multi_scale_deformable_attn(image.reshape({1, 2, 1, 2}), {{2, 1}},
                                                          middle.view, weight.view)),
        {2, 3});

    const placed<std::int32_t, 2> coordinates(ex, array({2, 4}, {0, 0, 0, 0, 0, 0, 0, 1}));
    const auto map = strida::make_pool_map(
        ex, strida::make_sites(ex, coordinates.view, {1, 1, 1, 2}), {.kernel_size = {1, 1, 2}});
    check_values(values_of(ex, strida::sparse_max_pool3d(rows(0, 2), map)), {3, 4});

    const auto boxes = rows(16, 5).reshape({2, 5, 1});
    strida::assign(ex, boxes,
                   placed<T, 3>(ex, array({2, 5, 1}, {0, 0, 2, 2, 0, 1, 1, 5, 5, 0})).view);
    check_close(values_of(ex, strida::rotated_box_decode(boxes, boxes * 0)), values_of(ex, boxes));
    const auto corners = rows(16, 4);
    check_values(values_of(ex, strida::box_iou(corners, corners)), {1, 1.0 / 19, 1.0 / 19, 1},
                 {1e-4});
    check_values(values_of(ex, strida::nms(ex, corners, corners.select(1, 0), {0.01})), {1});
    const auto voxels = strida::voxelize(ex, corners, {{1, 1, 1}, {0, 0, 0, 9, 9, 9}, 2, true});
    check_values(values_of(ex, voxels.sites().coordinates()), {0, 2, 0, 0, 0, 5, 1, 1});
  });
}

}  // namespace
}  // namespace test::far_offsets_cases
