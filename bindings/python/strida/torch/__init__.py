"""Differentiable operators on CPU and GPU tensors, as `torch.library` custom operators."""

import torch as _torch  # noqa: F401  It comes first, so that the extension shares its OpenMP.

from .._records import release_workspace
from ._attention import multi_scale_deformable_attn
from ._box_coder import (
    centres_to_corners,
    corners_to_centres,
    rotated_box_decode,
    rotated_box_encode,
)
from ._boxes import batched_nms, box_iou, box_iou_rotated, nms, nms_rotated
from ._native import set_determinism
from ._patch import patch
from ._regions import PSROIPool, ps_roi_align, ps_roi_pool, roi_align, roi_align_rotated
from ._resizing import interpolate, upsample_bicubic2d
from ._sampling import affine_grid, grid_sample
from ._sparse import MaxPool3D, sparse_max_pool3d, sparse_max_pool3d_coo
from ._voxels import voxel_mean, voxelization

__all__ = [
    "MaxPool3D",
    "PSROIPool",
    "affine_grid",
    "batched_nms",
    "box_iou",
    "box_iou_rotated",
    "centres_to_corners",
    "corners_to_centres",
    "grid_sample",
    "interpolate",
    "multi_scale_deformable_attn",
    "nms",
    "nms_rotated",
    "patch",
    "ps_roi_align",
    "ps_roi_pool",
    "release_workspace",
    "roi_align",
    "roi_align_rotated",
    "rotated_box_decode",
    "rotated_box_encode",
    "set_determinism",
    "sparse_max_pool3d",
    "sparse_max_pool3d_coo",
    "upsample_bicubic2d",
    "voxel_mean",
    "voxelization",
]
