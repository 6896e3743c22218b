"""Differentiable operators on CPU and CUDA tensors, as `torch.library` custom operators."""

from ._detection import PSROIPool, ps_roi_pool, rotated_box_decode, rotated_box_encode
from ._sampling import grid_sample, upsample_bicubic2d
from ._sparse import MaxPool3D, sparse_max_pool3d, sparse_max_pool3d_coo

__all__ = [
    "MaxPool3D",
    "PSROIPool",
    "grid_sample",
    "ps_roi_pool",
    "rotated_box_decode",
    "rotated_box_encode",
    "sparse_max_pool3d",
    "sparse_max_pool3d_coo",
    "upsample_bicubic2d",
]
