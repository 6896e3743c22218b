"""Vision and LiDAR operators on PyTorch's CPU and GPU tensors, with gradients.

They are custom operators of `torch.library`, so models that call them can be compiled and exported.

Example:
    >>> import torch
    >>> import strida.torch as ops
    >>> image = torch.tensor([[[[1.0, 2], [3, 4]]]], requires_grad=True)
    >>> middle = ops.grid_sample(image, torch.zeros(1, 1, 1, 2))
    >>> middle.item()
    2.5
    >>> middle.sum().backward()
    >>> image.grad[0, 0].tolist()
    [[0.25, 0.25], [0.25, 0.25]]
"""

import typing as _typing

import torch as _torch  # noqa: F401  It comes first, so that the extension shares its OpenMP.

from . import _functions
from ._boxes import RoIAwarePool3d as RoIAwarePool3d
from ._boxes import RoIPointPool3d as RoIPointPool3d
from ._dispatcher._native import set_determinism as set_determinism
from ._onnx import teach_exporter as _teach_exporter
from ._patch import patch as patch
from ._points import QueryAndGroup as QueryAndGroup
from ._products import DeformConv2d as DeformConv2d
from ._products import DeformConv2dPack as DeformConv2dPack
from ._products import ModulatedDeformConv2d as ModulatedDeformConv2d
from ._products import ModulatedDeformConv2dPack as ModulatedDeformConv2dPack
from ._regions import PSROIPool as PSROIPool
from ._scatter import DynamicScatter as DynamicScatter
from ._sparse import MaxPool3D as MaxPool3D
from ._sparse import sparse_max_pool3d as sparse_max_pool3d

if _typing.TYPE_CHECKING:
    from .._ops import *  # noqa: F403
else:
    globals().update(_functions.FUNCTIONS)
    __all__ = sorted(name for name in globals() if not name.startswith("_"))

_functions.serve_stored_paths()
_teach_exporter()
