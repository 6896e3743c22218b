#pragma once

// A small call of every record, with the defaults that C++ has for the options that it leaves out.

#include <initializer_list>
#include <strida/ops.hpp>
#include <utility>
#include <vector>

#include "tests/c/values.hpp"

namespace strida::c_tests {

using named_values = std::vector<named_value>;

struct sample {
  const char* name;
  named_values given;
  named_values defaults = {};
  const char* map = nullptr;  ///< the record whose first sample gives this one's other inputs
};

inline named_values operator+(named_values first, const named_values& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

/// The name of an enumerator.
template <class Enum>
std::string pick(Enum value, std::initializer_list<const char*> names) {
  return names.begin()[static_cast<int>(value)];
}

inline std::vector<sample> box_samples() {
  const host_array upright = f32({3, 4}, {0, 0, 2, 2, 0, 0, 2, 3, 5, 5, 6, 6});
  const host_array turned = f32({2, 5}, {0, 0, 2, 3, .4F, 1, .5F, 3, 1, -.3F});
  const std::vector<float> solids{.5F, .5F, .5F, 1, 1, 1, 0, .6F, .4F, .5F, 1, .5F, 1, .3F};
  const named_values solid_pairs{{"boxes1", f32({2, 7}, solids)}, {"boxes2", f32({2, 7})}};
  const named_values turned_pairs{{"boxes1", turned}, {"boxes2", f32({2, 5})}};
  const named_values scored{{"boxes", upright}, {"scores", f32({3})}};
  const named_values clouds{{"points", f32({1, 5, 3})}, {"boxes", f32({1, 2, 7}, solids)}};
  const named_values half{{"threshold", 0.5}};
  const box_iou_rotated_options overlap;
  const soft_nms_options soft;
  const roiaware_pool3d_options pool;
  const rotated_box_encode_options encoding;
  const rotated_box_decode_options decoding;
  const named_values coded{{"anchors", f32({1, 5, 2})}, {"other", f32({1, 5, 2}, {.4F, .7F})}};
  const named_values solid_scored{{"boxes", f32({2, 7}, solids)}, {"scores", f32({2})}};
  return {
      {"box_iou", {{"boxes1", upright}, {"boxes2", upright}}},
      {"batched_box_iou",
       {{"boxes1", f32({2, 1, 4}, {0, 0, 2, 2})}, {"boxes2", f32({2, 1, 4}, {1, 1, 4, 3})}}},
      {"box_iou_rotated",
       turned_pairs,
       {{"mode", pick(overlap.mode, {"iou", "iof"})},
        {"paired", false},
        {"clockwise", overlap.clockwise}}},
      {"box_iou3d", solid_pairs, {{"footprints", false}}},
      {"bev_overlap", solid_pairs, {{"paired", false}}},
      {"paired_box_iou", turned_pairs, {{"solid", false}}},
      {"box_map",
       clouds,
       {{"cells", box_map_options{}.cells}, {"bottom", box_map_options{}.z_at_bottom}}},
      {"roiaware_pool3d",
       {{"features", f32({5, 2})}, {"cells", integers{1, 1, 1}}},
       {{"mode", pick(pool.mode, {"max", "avg"})}, {"most", pool.max_points}},
       "box_map"},
      {"roipoint_pool3d",
       clouds + named_values{{"features", f32({1, 5, 2})}, {"count", 3}},
       {{"bottom", box_map_options{}.z_at_bottom}}},
      {"points_in_boxes",
       clouds,
       {{"all", false}, {"bottom", points_in_boxes_options{}.z_at_bottom}}},
      {"nms", scored + half, {{"rotated", false}}},
      {"nms", scored + half + named_values{{"labels", i64({3}, {0, 1})}}, {{"rotated", false}}},
      {"nms", half + named_values{{"boxes", turned}, {"scores", f32({2})}, {"rotated", true}}},
      {"nms3d", solid_scored + half, {{"kind", "nms3d"}}},
      {"nms3d", solid_scored + half + named_values{{"kind", "nms3d_normal"}}},
      {"nms3d",
       half + named_values{{"boxes", f32({3, 2})}, {"scores", f32({3})}, {"kind", "circle_nms"}}},
      {"soft_nms",
       scored,
       {{"threshold", soft.iou_threshold},
        {"sigma", soft.sigma},
        {"min_score", soft.min_score},
        {"method", pick(soft.method, {"naive", "linear", "gaussian"})},
        {"offset", soft.offset}}},
      {"code_boxes",
       coded,
       {{"weight", reals(encoding.weight, encoding.weight + 5)}, {"decodes", false}}},
      {"code_boxes",
       coded + named_values{{"decodes", true}},
       {{"weight", reals(decoding.weight, decoding.weight + 5)}}},
  };
}

inline std::vector<sample> group_samples() {
  const named_values rows{{"values", f32({4, 2})}};
  const named_values grid{{"grid", integers{1, 1, 2, 2}}};
  const named_values voxels{
      {"points", f32({6, 3})}, {"size", reals{.5, .5, .5}}, {"bounds", reals{0, 0, 0, 1, 1, 1}}};
  const named_values most{{"least", false}};
  const std::int32_t offsets[] = {0};
  const index_lists<> no_groups{make_view(offsets, {1}), {}};
  const view<const double, 2> no_rows;
  const double eps = segment_logsumexp(no_rows, no_groups).op.eps;
  const double softmax_eps = segment_log_softmax(no_rows, no_groups).op.eps;
  const host_array ranks = i32({3}, {0, 1, 1});
  return {
      {"segments", {{"index", i64({4}, {1, 0, 1, 2})}, {"count", 3}}},
      {"segments", {{"index", i64({2, 2}, {1, 0, 1, 2})}, {"count", 3}}},
      {"bev_segments", grid + named_values{{"coords", i32({4, 4}, {1, 0, 0, 0, 0, 1, 0, 0})}}},
      {"csr_segments", {{"indptr", i64({1, 3}, {0, 1, 4})}, {"rows", 4}, {"groups", 2}}},
      {"voxel_segments", {{"coors", i64({4, 3}, {0, 1, 2, 0, 0, 1})}}},
      {"segment_sum", rows, {{"mean", false}}, "segments"},
      {"segment_extreme", rows, most, "segments"},
      {"segment_position", rows, most, "segments"},
      {"segment_winners", rows, most, "segments"},
      {"segment_pick",
       rows + named_values{{"positions", i64({3, 2}, {1, 1, 0, 2, 3, 3})}},
       {},
       "segments"},
      {"segment_gather", {{"values", f32({3, 2})}}, {}, "segments"},
      {"segment_numbers", {}, {{"ranks", false}}, "segments"},
      {"segment_softmax", rows, {{"log", false}, {"eps", softmax_eps}}, "segments"},
      {"segment_logsumexp", rows, {{"eps", eps}}, "segments"},
      {"segment_std", rows, {{"unbiased", segment_std_options{}.unbiased}}, "segments"},
      {"bev_pool", rows + grid, {}, "bev_segments"},
      {"bev_pool_v2", grid + named_values{{"depth", f32({1, 1, 2, 1, 2})},
                                          {"values", f32({1, 1, 1, 2, 3})},
                                          {"ranks_depth", ranks},
                                          {"ranks_feat", ranks},
                                          {"ranks_bev", ranks}}},
      {"scatter_sum",
       {{"values", f32({1, 3, 2})}, {"indices", i64({1, 3, 2}, {0, 1, 1})}, {"count", 2}}},
      {"grid_cluster",
       {{"points", f32({4, 2})},
        {"size", reals{.5, .5}},
        {"start", reals{0, 0}},
        {"end", reals{1, 1}}}},
      {"grid_cluster",
       {{"points", f32({4, 2})}, {"size", reals{.5, .5}}},
       {{"start", grid_cluster_options{}.start}, {"end", grid_cluster_options{}.end}}},
      {"voxel_coordinates", voxels},
      {"voxel_map",
       voxels,
       {{"most", voxel_options{}.max_voxels}, {"by_first_point", !voxel_options{}.sorted}}},
      {"voxel_features", {{"points", f32({6, 3})}, {"most", 2}}, {{"mean", false}}, "voxel_map"},
      {"voxel_features", {{"points", f32({6, 3})}, {"mean", true}}, {{"most", 6}}, "voxel_map"},
  };
}

inline std::vector<sample> point_samples() {
  const named_values cloud{{"points", f32({1, 6, 3})}};
  const named_values search = cloud + named_values{{"queries", f32({1, 2, 3}, {.4F, .6F})}};
  const named_values two{{"count", 2}};
  const named_values ball = search + two + named_values{{"radius", 0.6}};
  const named_values inner{{"min_radius", ball_query_options{1, 1}.min_radius}};
  const radius_search_options pairs{1};
  const named_values taken{{"features", f32({1, 2, 4})}, {"indices", i32({1, 2, 3}, {0, 3, 1, 2})}};
  return {
      {"search_tree", cloud},
      {"knn", search + two},
      {"knn_distances", search + two},
      {"knn_in_tree", search + two, {}, "search_tree"},
      {"three_nn", search},
      {"ball_query", ball, inner},
      {"ball_query_in_tree", ball, inner, "search_tree"},
      {"radius_search",
       search + named_values{{"radius", 0.6}},
       {{"most", pairs.max_neighbours}, {"nearest", pairs.nearest}}},
      {"radius_search",
       {{"points", f32({4, 3})},
        {"queries", f32({2, 3})},
        {"counts", i32({1}, {4})},
        {"query_counts", i32({1}, {2})},
        {"radius", 9.0},
        {"most", 3},
        {"nearest", true}}},
      {"farthest_points", cloud + two},
      {"farthest_points_each",
       {{"points", f32({5, 3})},
        {"counts", i32({2}, {2, 3})},
        {"picks", i32({2}, {1, 2})},
        {"total", 3}}},
      {"farthest_points_by_distance", two + named_values{{"distances", f32({1, 3, 3})}}},
      {"cloud_sizes", two + named_values{{"batch", i64({3}, {0, 0, 1})}}},
      {"group_points", taken},
      {"three_interpolate", taken + named_values{{"weights", f32({1, 2, 3})}}},
      {"stack_indices",
       {{"indices", i32({2, 2}, {0, 1})},
        {"counts", i32({2}, {2})},
        {"query_counts", i32({2}, {1})},
        {"rows", 4}},
       {{"to_clouds", false}}},
      {"voxel_query", two + named_values{{"points", f32({2, 3})},
                                         {"queries", f32({1, 3})},
                                         {"cells", i32({1, 4}, {0})},
                                         {"table", i32({1, 1, 1, 2}, {0, 1})},
                                         {"radius", 2.0},
                                         {"range", integers{1, 1, 1}}}},
  };
}

inline std::vector<sample> region_samples() {
  const named_values image{{"input", f32({1, 4, 6, 6})}};
  const named_values size{{"size", integers{2, 2}}};
  const named_values rois{{"rois", f32({1, 5}, {0, 1, 1, 4, 5})}};
  const named_values pooled = image + rois + size;
  const auto sampled = [](const auto& options) {
    return named_values{{"scale", options.spatial_scale}, {"ratio", options.sampling_ratio}};
  };
  constexpr roi_align_options upright{};
  constexpr roi_align_rotated_options turned{};
  const named_values unturned{{"aligned", upright.aligned}, {"clockwise", turned.clockwise}};
  const roi_pool_options pool{.output_size = {}, .convention = roi_pool_convention{}};
  const ps_roi_pool_options ps_pool{.output_size = {}, .convention = roi_convention{}};
  const deform_roi_pool_options deformed;
  // Every ratio below 1 means the same.
  static_assert(turned.sampling_ratio < 1 && upright.sampling_ratio < 1);
  return {
      {"roi_align", pooled, sampled(upright) + unturned + named_values{{"kind", "roi_align"}}},
      {"roi_align", pooled + named_values{{"kind", "ps_roi_align"}},
       sampled(ps_roi_align_options{}) + unturned},
      {"roi_align",
       image + size +
           named_values{{"rois", f32({1, 6}, {0, 3, 3, 2, 3, .4F})}, {"kind", "roi_align_rotated"}},
       {{"scale", turned.spatial_scale},
        {"ratio", upright.sampling_ratio},
        {"aligned", turned.aligned},
        {"clockwise", turned.clockwise}}},
      {"roi_align_max", pooled, sampled(upright) + named_values{{"aligned", upright.aligned}}},
      {"roi_pool", pooled + named_values{{"convention", "mmcv"}}, {{"scale", pool.spatial_scale}}},
      {"ps_roi_pool",
       image + size +
           named_values{{"rois", f32({1, 5, 1}, {0, 1, 1, 4, 5})}, {"convention", "caffe"}},
       {{"scale", ps_pool.spatial_scale}}},
      {"deform_roi_pool", image + rois + named_values{{"offset", f32({1, 2, 2, 2})}},
       sampled(deformed) + named_values{{"gamma", deformed.gamma}}},
  };
}

inline std::vector<sample> sampling_samples() {
  const named_values image{{"input", f32({1, 2, 4, 4})}};
  const grid_sample_options grid;
  const named_values grid_defaults{
      {"mode", pick(grid.mode, {"bilinear", "nearest", "bicubic"})},
      {"padding", pick(grid.padding, {"zeros", "border", "reflection"})},
      {"align", grid.align_corners}};
  const host_array points = f32({1, 2, 2, 2});
  const named_values sampled = image + named_values{{"grid", points}};
  const host_array locations = f32({1, 2, 1, 2, 2, 2});
  const named_values levels{{"value", f32({1, 6, 1, 4})}, {"sizes", integers{2, 2, 1, 2}}};
  const named_values attended =
      levels + named_values{{"locations", locations}, {"weights", f32({1, 2, 1, 2, 2})}};
  const named_values even{{"points", integers{}}};
  const resize_options<2> resize{};
  const named_values filter{
      {"align", resize.align_corners}, {"antialias", resize.antialias}, {"recompute", false}};
  const named_values mode{{"mode", pick(resize.mode, {"nearest", "nearest-exact", "bilinear"})}};
  return {
      {"grid_sample", sampled, grid_defaults},
      // This one is large enough to be shared among threads.
      {"grid_sample",
       {{"input", f32({2, 4, 16, 16})}, {"grid", f32({2, 64, 64, 2})}},
       grid_defaults},
      {"grid_sample_tangent", sampled + named_values{{"direction", points}}, grid_defaults},
      {"grid_sample_second_tangent",
       sampled + named_values{{"direction", points}, {"second", points}}, grid_defaults},
      {"affine_grid",
       {{"theta", f32({1, 2, 3})}, {"size", integers{2, 3}}},
       {{"align", grid_options{}.align_corners}}},
      {"deformable_attention", attended, even},
      {"deformable_attention", levels + named_values{{"locations", f32({1, 2, 1, 3, 2})},
                                                     {"weights", f32({1, 2, 1, 3})},
                                                     {"points", integers{1, 2}}}},
      {"attention_tangent", attended + named_values{{"direction", locations}}, even},
      {"attention_second_tangent",
       attended + named_values{{"direction", locations}, {"second", locations}}, even},
      {"resize", image + named_values{{"size", integers{3, 6}}},
       filter + mode + named_values{{"scales", reals{}}}},
      {"resize", image + named_values{{"scales", reals{1.5, 2}}, {"mode", "bicubic"}},
       filter + named_values{{"size", integers{}}}},
  };
}

inline std::vector<sample> layer_samples() {
  const named_values image{{"input", f32({1, 2, 5, 5})}};
  const named_values window = image + named_values{{"kernel", integers{2, 3}}};
  const named_value by_kernel{"stride", integers{2, 3}};
  const avg_pool2d_options mean;
  const deform_conv2d_options conv;
  const focal_loss_options focal;
  const host_array heads = f32({3, 1, 4}), offsets = i32({2}, {0, 3});
  return {
      {"max_pool2d", window, {by_kernel, {"padding", max_pool2d_options{}.padding}}},
      {"avg_pool2d",
       window,
       {by_kernel,
        {"padding", mean.padding},
        {"ceil_mode", mean.ceil_mode},
        {"count_include_pad", mean.count_include_pad},
        {"divisor", mean.divisor_override}}},
      {"matmul", {{"a", f32({1, 2, 3})}, {"b", f32({1, 3, 2})}}},
      {"deform_conv2d",
       image + named_values{{"offset", f32({1, 8, 4, 4})},
                            {"mask", f32({1, 4, 4, 4})},
                            {"weight", f32({3, 2, 2, 2})}},
       {{"stride", conv.stride},
        {"padding", conv.padding},
        {"dilation", conv.dilation},
        {"convention", pick(conv.convention, {"torchvision", "mmcv"})}}},
      {"varlen_attn",
       {{"query", heads},
        {"key", heads},
        {"value", heads},
        {"cu_seq_q", offsets},
        {"cu_seq_k", offsets}},
       {{"causal", pick(attention_options{}.causal, {"none", "upper_left", "lower_right"})},
        {"scale", reals{}}}},
      {"topk", {{"input", f32({2, 5})}, {"k", 2}}, {{"smallest", !topk_options{}.largest}}},
      {"sigmoid_focal_loss",
       {{"logits", f32({2, 3})}, {"targets", i64({2}, {0, 2})}},
       {{"gamma", focal.gamma}, {"alpha", focal.alpha}}},
  };
}

inline std::vector<sample> sparse_samples() {
  const host_array cells = i32({3, 4}, {0, 0, 0, 0, 0, 0, 1, 1, 0, 0, 3, 2});
  const named_values sites{{"sites", cells}, {"grid", integers{1, 1, 4, 4}}};
  const named_values kernel{{"kernel", integers{1, 3, 3}}};
  const window_options window{};
  const pool_map_options pool{};
  const named_values repeats{{"allow_repeats", site_options{}.allow_repeats}};
  const named_values dilation{{"dilation", window.dilation}};
  const named_values strided =
      dilation + named_values{{"stride", window.stride},
                              {"padding", window.padding},
                              {"transposed", window.kind == window_kind::transposed},
                              {"output_padding", window.output_padding}};
  const named_values rows{{"values", f32({3, 2})}};
  const named_values layer =
      kernel + named_values{{"features", f32({3, 2})}, {"weight", f32({2, 1, 3, 3, 2})}};
  return {
      {"window_map", sites + kernel, strided + repeats},
      {"window_extents", kernel + named_values{{"sites", cells}, {"extents", integers{1, 4, 4}}},
       strided},
      {"submanifold_map", sites + kernel, dilation + repeats},
      {"sparse_conv", layer, {}, "window_map"},
      {"sparse_conv_folded",
       layer + named_values{{"scale", f32({2})}, {"shift", f32({2}, {-9})}},
       {{"relu", false}},
       "submanifold_map"},
      {"to_dense", sites + rows, repeats + named_values{{"planes", false}}},
      {"pool_map",
       sites + named_values{{"kernel", integers{1, 2, 2}}},
       {{"stride", integers{1, 2, 2}},
        {"padding", pool.padding},
        {"dilation", pool.dilation},
        {"ceil_mode", pool.ceil_mode},
        {"same_padding", pool.same_padding}}},
      {"pool_maxima",
       rows,
       {{"floor_at_zero", sparse_max_pool3d_options{}.floor_at_zero}},
       "pool_map"},
      {"pool_means", rows, {}, "pool_map"},
      {"merge_sites", sites},
      {"same_sites",
       {{"sites", cells}, {"expected", cells}},
       {{"shape", integers{}}, {"expected_shape", integers{}}}},
  };
}

inline std::vector<sample> all_samples() {
  std::vector<sample> all;
  for (const auto family : {box_samples, group_samples, point_samples, region_samples,
                            sampling_samples, layer_samples, sparse_samples}) {
    for (sample& each : family()) all.push_back(std::move(each));
  }
  return all;
}

}  // namespace strida::c_tests
