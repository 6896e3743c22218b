"""An argument that is most likely a mistake is refused, and never read as something else."""

import inspect

import formulas
import numpy as np
import pytest
import strida.numpy
import strida.torch as ops
import torch

IMAGES, POINTS, SOLIDS = torch.ones(1, 4, 3, 3), torch.rand(1, 5, 3), formulas.solid_boxes(2, 1)
ROIS, TURNED = torch.zeros(1, 5), torch.ones(2, 5)
GRID = [1, 1, 1], [0, 0, 0, 1, 1, 1]
SITES = torch.zeros(4, 1, dtype=torch.int64)

# What each name with a flag needs besides.
REQUIRED = {
    "DeformConv2d": (2, 2, 1),
    "DeformConv2dPack": (2, 2, 1),
    "DynamicScatter": GRID,
    "MaxPool3D": (2,),
    "ModulatedDeformConv2d": (2, 2, 1),
    "ModulatedDeformConv2dPack": (2, 2, 1),
    "QueryAndGroup": (1.0, 2),
    "affine_grid": (torch.ones(1, 2, 3), (1, 1, 2, 2)),
    "box_iou_rotated": (TURNED, TURNED),
    "grid_sample": (IMAGES, torch.ones(1, 1, 1, 2)),
    "interpolate": (IMAGES, None, 2.0, "bilinear"),
    "knn": (1, POINTS[:, :3]),
    "nms_rotated": (TURNED, TURNED[:, 0], 0.5),
    "patch": (),
    "roi_align": (IMAGES, ROIS, 2),
    "roi_align_rotated": (IMAGES, torch.zeros(1, 6), 2, 1.0),
    "sparse_max_pool3d": (torch.ones(1, 2, 2, 2, 1).to_sparse(4), 2),
    "sparse_max_pool3d_coo": (SITES, torch.ones(1, 1), (1, 2, 2, 2), 2),
    "upsample_bicubic2d": (IMAGES, 2),
    "voxel_mean": (POINTS[0], *GRID),
    "voxelization": (POINTS[0], *GRID),
}
FLAGS = [
    (library, name, parameter.name)
    for library in (ops, strida.numpy)
    for name in library.__all__
    for parameter in inspect.signature(getattr(library, name)).parameters.values()
    if parameter.annotation in (bool, bool | None)
]


@pytest.mark.parametrize(
    ("library", "name", "flag"), FLAGS, ids=lambda x: getattr(x, "__name__", x)
)
def test_a_flag_is_a_bool_0_or_1(library, name, flag):
    def call(value):
        is_array = library is not ops
        given = [x.numpy() if is_array and torch.is_tensor(x) else x for x in REQUIRED[name]]
        result = getattr(library, name)(*given, **{flag: value})
        if name == "patch":
            result.undo()

    for value in False, 1, np.True_, np.int64(0):
        call(value)
    for value in "max", "", 2, 0.5, [True]:
        with pytest.raises(ValueError, match=f"{flag}: expected a bool, 0 or 1"):
            call(value)


def test_numbers_of_the_wrong_kind():
    for message, call in {
        "aligned: expected a bool": lambda: ops.roi_align(IMAGES, ROIS, 7, 1.0, 0, "max"),
        "sampling_ratio: expected an integer, got 1.5": lambda: ops.roi_align(
            IMAGES, ROIS, 2, 1, 1.5
        ),
        "sampling_ratio: expected an integer, got True": lambda: ops.roi_align(
            IMAGES, ROIS, 2, 1, True
        ),
        "spatial_scale: expected a number, got '2'": lambda: ops.ps_roi_pool(IMAGES, ROIS, 2, "2"),
        "threshold: expected a number": lambda: ops.nms3d(SOLIDS, SOLIDS[:, 0], "0.5"),
        "k: expected an integer": lambda: ops.knn(torch.tensor(1.5), POINTS),
        "got tensor.True": lambda: ops.knn(torch.tensor(True), POINTS),
        "max_points: expected an integer": lambda: ops.voxelization(POINTS[0], *GRID, 2.5),
        "indices: expected int32 or int64": lambda: ops.gather_points(POINTS, POINTS[:, 0]),
        "indptr: expected integers": lambda: ops.segment_csr(POINTS, torch.tensor([False, True])),
        "least: expected 0 or 1": lambda: strida.numpy._calls.call(
            "segment_extreme", np.ones((0, 1)), *[np.zeros(1, np.int32)] * 2, 2
        ),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("bad", [5, -2, 2**32])
def test_an_index_outside_its_cloud(bad):
    features, indices = POINTS.mT, torch.tensor([[[0, 1, bad]]])
    counts = torch.tensor([5]), torch.tensor([1])
    for call in (
        lambda: ops.grouping_operation(features, indices),
        lambda: ops.gather_points(features, indices[0]),
        lambda: ops.three_interpolate(features, indices, torch.ones(1, 1, 3)),
        lambda: ops.three_interpolate(POINTS[0], indices[0], torch.ones(1, 3)),
        lambda: ops.grouping_operation(POINTS[0], indices[0], *counts),
    ):
        with pytest.raises(ValueError, match="indices: expected numbers from -1 to below"):
            call()


def test_stacked_grouping():
    points, counts = torch.arange(15.0).view(5, 3), torch.tensor([3, 0, 2])
    rows = ops.knn(1, points, None, False, counts)
    with pytest.raises(ValueError, match="their cloud's size, 2, got 3 in row 3"):
        ops.grouping_operation(points, rows, counts, counts)
    assert torch.equal(ops.grouping_operation(points, rows)[..., 0], points)

    indices, ones = torch.tensor([[2, -1], [-1, 0], [1, 0]]), torch.ones(3, dtype=torch.int64)
    got = ops.grouping_operation(points[:, :1], indices, counts, ones)
    assert got.tolist() == [[[6, 0]], [[0, 0]], [[12, 9]]]
    for wrong in (counts + 1, ones), (counts, 2 * ones), (counts - 2 * (1 - counts // 2), ones):
        with pytest.raises(ValueError, match="counts: expected sizes that add up"):
            ops.grouping_operation(points, indices, *wrong)


def test_empty_clouds_of_a_batch_have_empty_balls():
    grouped = ops.QueryAndGroup(1.0, 2)(POINTS[:, :0], POINTS, torch.ones(1, 4, 0))
    assert torch.equal(grouped[:, 3:], torch.zeros(1, 4, 5, 2))


INDICES = torch.tensor([[[0, 1, 2]]])
WITH_NO_DERIVATIVE = {
    "weights": (lambda w: ops.three_interpolate(POINTS.mT, INDICES, w), torch.ones(1, 1, 3)),
    "boxes_iou3d": (lambda x: ops.boxes_iou3d(x, SOLIDS + 0.1), SOLIDS),
    "bev_iou": (lambda x: ops.bev_iou(SOLIDS + 0.1, x), SOLIDS),
    "box_iou_rotated": (lambda x: ops.box_iou_rotated(x, TURNED + 0.1), TURNED),
    "three_nn": (lambda x: ops.three_nn(x, POINTS + 0.1)[0], POINTS),
}


@pytest.mark.parametrize("name", WITH_NO_DERIVATIVE)
def test_a_missing_derivative_is_never_zero(name):
    function, x = WITH_NO_DERIVATIVE[name]
    with pytest.raises(NotImplementedError, match="no autograd formula"):
        torch.func.grad(lambda x: function(x).sum())(x)
    with pytest.raises(NotImplementedError, match="no autograd formula"):
        torch.func.jvp(function, (x,), (x,))
    detached = torch.func.grad(lambda x: function(x.detach()).sum() * x.sum())(x)
    torch.testing.assert_close(detached, function(x).sum().expand_as(x))


def test_indices_need_no_derivative():
    def picked(x):
        return ops.gather_points(x.mT, ops.three_nn(x[:, :1], x)[1][0]).sum()

    assert torch.func.grad(picked)(POINTS).sum() == 9
