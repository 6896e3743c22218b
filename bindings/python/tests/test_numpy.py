"""strida.numpy gives what strida.torch gives."""

import inspect

import formulas
import numpy as np
import pytest
import strida.numpy
import strida.torch
import torch
from cases import CASES, MEDIUM, Model, those
from comparing import ROIS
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
    modules = {name for name in strida.torch.__all__ if name[0].isupper()} - {"SearchIndex"}
    only_torch = modules | {"patch", "set_determinism", "sparse_max_pool3d"}
    assert set(strida.numpy.__all__) == set(strida.torch.__all__) - only_torch
    for name in strida.numpy.__all__:
        ours, theirs = (
            [(x.name, x.default) for x in inspect.signature(getattr(of, name)).parameters.values()]
            for of in (strida.numpy, strida.torch)
        )
        assert ours == theirs


@pytest.mark.parametrize("name", those(lambda each: each.in_numpy and not each.layer))
def test_every_case(name):
    takes_halves = CASES[name].halves != "refused" and not CASES[name].composite
    for dtype in torch.float64, torch.float32, *[torch.float16] * takes_halves:
        on_tensors, on_arrays = Model([name], dtype=dtype), Model([name], strida.numpy)
        inputs = on_tensors.draw(MEDIUM)
        assert_same(on_arrays(*map(read_only, inputs)), on_tensors(*inputs))


def other_calls():
    """Those with nothing in them, or with mixed types."""
    upright, image = formulas.scattered_boxes(40, 60), torch.rand(2, 4, 5, 6).half()
    cells = torch.randint(3, (30, 4))
    return [
        ("batched_nms", *[torch.empty(0)] * 3, 0.2),
        ("ps_roi_pool", image, [], 2),
        ("roi_align", image, list(ROIS[:, None, 1:]), 2),
        ("nms", upright.half(), torch.rand(40), 0.2),
        ("box_iou", upright.int(), upright, "cxcywh"),
        ("box_iou_rotated", *formulas.rotated_boxes(80, 40).chunk(2), "iof", True),
        ("affine_grid", torch.rand(1, 3, 4).half(), (1, 1, 2, 2, 3)),
        ("deform_conv2d", image, torch.randn(2, 4, 5, 6), image[..., :1, :1], image[:, 0, 0, 0]),
        ("scatter_mean", cells - 1, cells[:, 0], 0),
        ("scatter_mul", cells + 1, cells[0]),
        ("segment_csr", image, torch.tensor([[1, 1, 3]]), None, "min"),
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
