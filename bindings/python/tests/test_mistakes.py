"""An argument that is most likely a mistake is refused, and never read as something else."""

import inspect

import formulas
import numpy as np
import pytest
import strida.numpy
import strida.torch as ops
import torch
from torch.utils._pytree import tree_map_only
from watching import call_of_every_function

IMAGES, POINTS, SOLIDS = torch.ones(1, 4, 3, 3), torch.rand(1, 5, 3), formulas.solid_boxes(2, 1)
ROIS, GRID = torch.zeros(1, 5), ([1, 1, 1], [0, 0, 0, 1, 1, 1])

FLAGS = [
    (library, name, parameter.name)
    for library in (ops, strida.numpy)
    for name in library.__all__
    if name != "patch"
    for parameter in inspect.signature(getattr(library, name)).parameters.values()
    if parameter.annotation in (bool, bool | None)
]
assert (strida.numpy, "grid_sample", "align_corners") in FLAGS
NOT_FLAGS = "max", "", 2, 0.5, [True]


@pytest.mark.parametrize(
    ("library", "name", "flag"), FLAGS, ids=lambda x: getattr(x, "__name__", x)
)
def test_a_flag_is_a_bool_0_or_1(library, name, flag):
    function, (arguments, options) = getattr(library, name), call_of_every_function()[name]
    given = inspect.signature(function).bind(*arguments, **options).arguments
    if library is not ops:
        given = tree_map_only(torch.Tensor, torch.Tensor.numpy, dict(given))

    def outcome(value):
        torch.manual_seed(0), np.random.seed(0)
        try:
            return repr(function(**given | {flag: value}))
        except ValueError as error:  # The other arguments may suit only one of the two values.
            return f"refused: {error}"

    meanings = outcome(False), outcome(True)
    assert not all(each.startswith("refused") for each in meanings)
    assert not any("expected a bool" in each for each in meanings)
    for value in 0, 1, np.True_, np.int64(0):
        assert outcome(value) == meanings[int(value)]
    for value in NOT_FLAGS:
        assert f"{flag}: expected a bool, 0 or 1" in outcome(value)


def test_the_flag_of_patch():
    for value in False, 1, np.True_, np.int64(0):
        ops.patch(value).undo()
    for value in NOT_FLAGS:
        with pytest.raises(ValueError, match="cuda: expected a bool, 0 or 1"):
            ops.patch(value)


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


def test_indices_need_no_derivative():
    def picked(x):
        return ops.gather_points(x.mT, ops.three_nn(x[:, :1], x)[1][0]).sum()

    assert torch.func.grad(picked)(POINTS).sum() == 9
