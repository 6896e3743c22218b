"""Each function is written once, and each package offers it as its own."""

import inspect
import pickle
import re

import numpy as np
import pytest
import strida.numpy
import strida.torch
import torch
from processes import printed_by
from torch.fx.experimental.proxy_tensor import make_fx

SHARED = sorted(set(strida.numpy.__all__) - {"release_workspace"})
BOTH = pytest.mark.parametrize(
    ("ops", "array"), [(strida.torch, torch.from_numpy), (strida.numpy, np.asarray)]
)


@pytest.mark.parametrize(
    ("ops", "array_type"), [(strida.torch, torch.Tensor), (strida.numpy, np.ndarray)]
)
def test_a_function_belongs_to_its_package(ops, array_type):
    for name in SHARED:
        function = getattr(ops, name)
        assert (function.__module__, function.__name__) == (ops.__name__, name)
        assert pickle.loads(pickle.dumps(function)) is function
        assert "~" not in str(inspect.signature(function))  # No type variable is left.
    result = inspect.signature(ops.nms).return_annotation
    assert getattr(result, "__origin__", result) is array_type


@pytest.mark.parametrize("name", SHARED)
def test_one_docstring_names_every_argument(name):
    function = getattr(strida.torch, name)
    text = function.__doc__.partition("Example:")[0]
    assert getattr(strida.numpy, name).__doc__.startswith(text)
    named = set(re.findall(r"`(\w+)`", function.__doc__))
    assert set(inspect.signature(function).parameters) <= named


def test_stored_graphs_find_functions_where_they_name_them():
    paths = {
        "_attention": "multi_scale_deformable_attn",
        "_bev_pool": "bev_pool",
        "_box_coder": "rotated_box_encode",
        "_boxes": "nms",
        "_points": "nms3d",
        "_products": "matmul",
        "_regions": "roi_align",
        "_resizing": "interpolate",
        "_sampling": "affine_grid",
        "_scatter": "scatter_max",
        "_sparse": "sparse_max_pool3d_coo",
        "_voxels": "voxelization",
    }
    # An fx graph's pickle holds such lines, and may be the first to import the package.
    imports = "; ".join(f"from strida.torch.{path} import {name}" for path, name in paths.items())
    check = f"print(all(globals()[name] is getattr(ops, name) for name in {list(paths.values())}))"
    assert printed_by(f"{imports}; import strida.torch as ops; {check}") == "True"


def test_a_bare_function_can_be_traced():
    a, b = torch.rand(2, 3), torch.rand(3, 2)
    for graph in make_fx(strida.torch.matmul)(a, b), torch.fx.symbolic_trace(strida.torch.matmul):
        torch.testing.assert_close(graph(2 * a, b), 2 * a @ b)


@BOTH
def test_integer_corners_do_not_overflow(ops, array):
    got = ops.corners_to_centres(array(np.array([[200, 100, 250, 90, 0]], np.uint8)))
    assert got.tolist() == [[225, 95, 50, -10, 0]]


@BOTH
def test_both_refuse_the_same_mistakes(ops, array):
    def ones(*shape):
        return array(np.ones(shape, np.float32))

    coded, points = ones(1, 5, 1), (ones(1, 1, 1, 1, 1, 2), ones(1, 1, 1, 1, 1))
    for message, call in {
        "or an array for strida.numpy, got list": lambda: ops.nms([[0, 0, 1, 1]], ones(1), 0.5),
        "5 fields along axis 1": lambda: ops.corners_to_centres(ones(2, 4)),
        "5 fields along axis 2": lambda: ops.centres_to_corners(ones(2, 5), 2),
        "leading axes that broadcast": lambda: ops.box_iou(ones(2, 1, 4), ones(5, 3, 1, 4)),
        "weight: expected a number": lambda: ops.rotated_box_encode(coded, coded, [True] * 5),
        "expected real numbers": lambda: ops.roi_align(
            ones(1, 1, 2, 2), array(np.zeros((1, 5), np.complex64)), 1
        ),
        r"shape \(levels, 2\)": lambda: ops.multi_scale_deformable_attn(
            ones(1, 4, 1, 1), array(np.array([2, 2])), *points
        ),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
