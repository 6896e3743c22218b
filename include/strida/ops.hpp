#pragma once

// Every operator, without a backend. The generic ones need nothing more, and a tuned one also needs
// its header for the backend.

#include <strida/ops/boxes/box_forms.hpp>
#include <strida/ops/boxes/box_iou.hpp>
#include <strida/ops/boxes/boxes3d.hpp>
#include <strida/ops/boxes/nms.hpp>
#include <strida/ops/boxes/points_in_boxes.hpp>
#include <strida/ops/boxes/rotated_box.hpp>
#include <strida/ops/groups/bev_pool.hpp>
#include <strida/ops/groups/folds.hpp>
#include <strida/ops/groups/grid_cluster.hpp>
#include <strida/ops/groups/index_lists.hpp>
#include <strida/ops/groups/segment_members.hpp>
#include <strida/ops/groups/segment_reductions.hpp>
#include <strida/ops/groups/segment_statistics.hpp>
#include <strida/ops/groups/segments.hpp>
#include <strida/ops/groups/take.hpp>
#include <strida/ops/groups/voxel_features.hpp>
#include <strida/ops/groups/voxelize.hpp>
#include <strida/ops/points/clouds.hpp>
#include <strida/ops/points/group_points.hpp>
#include <strida/ops/points/searches.hpp>
#include <strida/ops/pooling/avg_pool2d.hpp>
#include <strida/ops/pooling/max_pool2d.hpp>
#include <strida/ops/products/deform_conv.hpp>
#include <strida/ops/products/matmul.hpp>
#include <strida/ops/ranking/topk.hpp>
#include <strida/ops/regions/ps_roi_pool.hpp>
#include <strida/ops/regions/roi_align.hpp>
#include <strida/ops/regions/roi_align_max.hpp>
#include <strida/ops/resizing/interpolate.hpp>
#include <strida/ops/resizing/resize.hpp>
#include <strida/ops/resizing/upsample_bicubic2d.hpp>
#include <strida/ops/sampling/affine_grid.hpp>
#include <strida/ops/sampling/axis.hpp>
#include <strida/ops/sampling/deformable_attention.hpp>
#include <strida/ops/sampling/grid_sample.hpp>
#include <strida/ops/sparse/packed_weights.hpp>
#include <strida/ops/sparse/sparse_conv.hpp>
#include <strida/ops/sparse/sparse_max_pool3d.hpp>
#include <strida/ops/sparse/sparse_sites.hpp>
#include <strida/ops/sparse/window.hpp>
#include <strida/ops/sparse/window_map.hpp>
