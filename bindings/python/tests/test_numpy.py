"""strida.numpy gives what strida.torch gives."""

import inspect

import formulas
import numpy as np
import pytest
import strida.numpy
import strida.torch
import torch
from cases import CUBES, EVERY, ROIS, cases
from processes import printed_by
from torch.utils._pytree import tree_leaves, tree_map_only


def read_only(tensor):
    array = tensor.numpy()
    array.flags.writeable = False
    return array


def assert_same(arrays, tensors):
    for array, tensor in zip(tree_leaves(arrays), tree_leaves(tensors), strict=True):
        np.testing.assert_array_equal(array, tensor.numpy(), strict=True)


def test_every_function_is_there_with_the_same_arguments():
    modules = {name for name in strida.torch.__all__ if name[0].isupper()}
    only_torch = modules | {"patch", "set_determinism", "sparse_max_pool3d"}
    assert set(strida.numpy.__all__) == set(strida.torch.__all__) - only_torch
    for name in strida.numpy.__all__:
        ours, theirs = (
            [(x.name, x.default) for x in inspect.signature(getattr(of, name)).parameters.values()]
            for of in (strida.numpy, strida.torch)
        )
        assert ours == theirs


@pytest.mark.parametrize("name", EVERY)
def test_differentiable_operators(name):
    function, inputs = cases()[name]
    on_arrays, arrays = cases(strida.numpy, read_only)[name]
    assert_same(on_arrays(*arrays), function(*inputs))


def other_calls():
    upright, turned = formulas.scattered_boxes(40, 60), formulas.rotated_boxes(40, 40)
    scores, labels, points = torch.rand(40), torch.arange(40).int() % 3, torch.rand(30, 4).half()
    image, cells = torch.rand(2, 4, 5, 6).half(), torch.randint(3, (30, 4))
    solids, cloud, counts = formulas.solid_boxes(40, 5), points[:, :3], torch.tensor([10, 20])
    return [
        ("furthest_point_sample", cloud[None], 5),
        ("knn", 4, cloud[None]),
        ("ball_query", 0, 0.2, 4, cloud, cloud + 0.1, counts, counts),
        ("three_nn", cloud, cloud, counts, counts),
        ("grouping_operation", points, cells - 1, counts, counts),
        ("gather_points", image[0], cells[:4]),
        ("boxes_iou3d", solids, solids[:5]),
        ("nms3d_normal", solids, scores, 0.2),
        ("circle_nms", cloud, 0.1),
        ("points_in_boxes_all", cloud[None], solids[None]),
        ("nms", upright.half(), scores, 0.2),
        ("matmul", image[0], image[0, 0].t()),
        ("deform_conv2d", image, torch.randn(2, 4, 5, 6), image[..., :1, :1], image[:, 0, 0, 0]),
        ("bev_pool", points, cells, 3, 3, 3, 3),
        ("bev_pool_v2", image[None], image[None], *cells.t()[:3], (1, 1, 2, 2, 6)),
        ("dynamic_scatter", points, cells - 1, "mean"),
        ("scatter_max", points, cells, 0),
        ("scatter_mean", cells - 1, cells[:, 0], 0),
        ("scatter_mul", cells + 1, cells[0]),
        ("segment_csr", image, torch.tensor([[1, 1, 3]]), None, "min"),
        ("batched_nms", upright, scores, labels, 0.2),
        ("batched_nms", *[torch.empty(0)] * 3, 0.2),
        ("nms_rotated", turned, scores, 0.2, labels, False),
        ("box_iou", upright.int(), upright, "cxcywh"),
        ("box_iou_rotated", turned, turned + 1, "iof", True),
        ("corners_to_centres", formulas.random_boxes(3)),
        ("centres_to_corners", turned, -1),
        ("voxelization", points, *CUBES, -1),
        ("voxelization", points, *CUBES, 2, 3),
        ("voxel_mean", points, *CUBES),
        ("roi_align", image, list(ROIS[:, None, 1:].half()), 2),
        ("ps_roi_pool", image, [], 2),
        ("affine_grid", torch.rand(1, 3, 4).half(), (1, 1, 2, 2, 3)),
        ("interpolate", (255 * image).byte(), 9, None, "bicubic"),
    ]


@pytest.mark.parametrize("call", other_calls(), ids=lambda call: call[0])
def test_other_calls(call):
    name, *arguments = call
    got = getattr(strida.numpy, name)(*tree_map_only(torch.Tensor, read_only, arguments))
    assert_same(got, getattr(strida.torch, name)(*arguments))


def test_a_flipped_channels_last_picture_keeps_its_layout():
    picture = np.random.default_rng(0).random((1, 5, 6, 3), np.float32)[..., ::-1]
    got = strida.numpy.interpolate(picture.transpose(0, 3, 1, 2), (10, 12)).transpose(0, 2, 3, 1)
    assert got.flags.c_contiguous
    np.testing.assert_array_equal(got, picture.repeat(2, 1).repeat(2, 2))


def test_a_field_of_packed_records():
    records = np.zeros((1, 1, 2, 2), [("label", "u1"), ("value", "f4")])
    records["value"] = [[1, 2], [3, 4]]
    np.testing.assert_array_equal(strida.numpy.interpolate(records["value"], 2), records["value"])


@pytest.mark.parametrize("dtype", [">f4", [("x", "f4")], "O", "U2"])
def test_types_that_cannot_be_read(dtype):
    with pytest.raises(ValueError, match="expected numbers in this machine's byte order, got"):
        strida.numpy.interpolate(np.zeros((1, 1, 2, 2), dtype), 3)
    with pytest.raises(ValueError, match="byte order"):
        strida.numpy.box_iou(np.zeros((1, 4), dtype), np.zeros((1, 4)))


def test_it_needs_no_torch():
    assert (
        printed_by("""
        import sys; sys.modules["torch"] = None
        import numpy as np, strida.numpy as ops
        print(ops.upsample_bicubic2d(np.ones((1, 1, 2, 2), np.float16)[..., ::-1], 3).sum())
    """)
        == "9.0"
    )
