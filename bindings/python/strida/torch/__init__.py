"""Differentiable operators on CPU and GPU tensors, as `torch.library` custom operators."""

import torch as _torch  # noqa: F401  It comes first, so that the extension shares its OpenMP.

from .._records import release_workspace
from ._attention import multi_scale_deformable_attn
from ._bev_pool import bev_pool, bev_pool_v2
from ._box_coder import (
    centres_to_corners,
    corners_to_centres,
    rotated_box_decode,
    rotated_box_encode,
)
from ._boxes import batched_nms, box_iou, box_iou_rotated, nms, nms_rotated
from ._dispatcher._native import set_determinism
from ._onnx import teach_exporter as _teach_exporter
from ._patch import patch
from ._points import (
    QueryAndGroup,
    ball_query,
    bev_iou,
    boxes_iou3d,
    circle_nms,
    diff_iou_rotated_2d,
    diff_iou_rotated_3d,
    furthest_point_sample,
    gather_points,
    grouping_operation,
    knn,
    nms3d,
    nms3d_normal,
    points_in_boxes_all,
    points_in_boxes_part,
    three_interpolate,
    three_nn,
)
from ._products import (
    DeformConv2d,
    DeformConv2dPack,
    ModulatedDeformConv2d,
    ModulatedDeformConv2dPack,
    deform_conv2d,
    matmul,
)
from ._regions import PSROIPool, ps_roi_align, ps_roi_pool, roi_align, roi_align_rotated
from ._resizing import interpolate, upsample_bicubic2d
from ._sampling import affine_grid, grid_sample
from ._scatter import (
    DynamicScatter,
    dynamic_scatter,
    scatter,
    scatter_add,
    scatter_max,
    scatter_mean,
    scatter_min,
    scatter_mul,
    scatter_sum,
    segment_csr,
)
from ._sparse import MaxPool3D, sparse_max_pool3d, sparse_max_pool3d_coo
from ._voxels import voxel_mean, voxelization

_teach_exporter()

__all__ = [
    "DeformConv2d",
    "DeformConv2dPack",
    "DynamicScatter",
    "MaxPool3D",
    "ModulatedDeformConv2d",
    "ModulatedDeformConv2dPack",
    "PSROIPool",
    "QueryAndGroup",
    "affine_grid",
    "ball_query",
    "batched_nms",
    "bev_iou",
    "bev_pool",
    "bev_pool_v2",
    "box_iou",
    "box_iou_rotated",
    "boxes_iou3d",
    "centres_to_corners",
    "circle_nms",
    "corners_to_centres",
    "deform_conv2d",
    "diff_iou_rotated_2d",
    "diff_iou_rotated_3d",
    "dynamic_scatter",
    "furthest_point_sample",
    "gather_points",
    "grid_sample",
    "grouping_operation",
    "interpolate",
    "knn",
    "matmul",
    "multi_scale_deformable_attn",
    "nms",
    "nms3d",
    "nms3d_normal",
    "nms_rotated",
    "patch",
    "points_in_boxes_all",
    "points_in_boxes_part",
    "ps_roi_align",
    "ps_roi_pool",
    "release_workspace",
    "roi_align",
    "roi_align_rotated",
    "rotated_box_decode",
    "rotated_box_encode",
    "scatter",
    "scatter_add",
    "scatter_max",
    "scatter_mean",
    "scatter_min",
    "scatter_mul",
    "scatter_sum",
    "segment_csr",
    "set_determinism",
    "sparse_max_pool3d",
    "sparse_max_pool3d_coo",
    "three_interpolate",
    "three_nn",
    "upsample_bicubic2d",
    "voxel_mean",
    "voxelization",
]
