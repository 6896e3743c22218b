"""Records as ONNX's own operators. Each gives None for a call where those have other answers.

Runtimes round coordinates in their own ways, and leave odd values undefined. Where that would
change an answer, the graph repeats the kernel's arithmetic, and the standard node gets the rest.
Every node here has a kernel in ONNX Runtime 1.18.
"""

from collections.abc import Callable

from ._products import deform_conv2d, matmul
from ._regions import roi_align
from ._resizing import resize
from ._sampling import affine_grid, grid_sample
from ._suppression import nms
from ._values import Value

STANDARD: dict[str, Callable[..., Value]] = {
    function.__name__: function
    for function in (grid_sample, affine_grid, resize, roi_align, nms, deform_conv2d, matmul)
}
