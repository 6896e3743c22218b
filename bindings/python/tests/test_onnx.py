"""Exported models give PyTorch's results in ONNX Runtime."""

from itertools import product
from pathlib import Path

import every_node
import formulas
import numpy as np
import onnx
import pytest
import strida.onnx
import strida.torch as ops
import torch
from exporting import check_runs_like, exported, node_types, session_of
from onnx import TensorProto, helper
from processes import printed_by
from storing import STORED


@pytest.mark.full
def test_the_stored_model_exports_again():
    function = every_node.EveryNode().requires_grad_(False)
    with strida.onnx.own_operators():
        model = exported(function, every_node.inputs_of(), every_node.DYNAMIC)
    session = session_of(model)
    for sizes in (9, 5), (300, 40):
        check_runs_like(session, function, every_node.inputs_of(*sizes), 0)


@pytest.mark.parametrize("path", sorted(STORED.glob("*.onnx")), ids=lambda x: x.stem)
def test_models_that_earlier_releases_exported(path):
    arrays = np.load(path.with_suffix(".npz"))
    results = session_of(onnx.load(path)).run(None, {k: arrays[k] for k in arrays if k[0] == "x"})
    for number, got in enumerate(results):
        np.testing.assert_allclose(got, arrays[f"y{number}"], 1e-5, 1e-5, strict=True)


def with_standard_operators(images, grid, boxes, scores):
    rois = torch.cat([scores[:, None].round(), boxes / 4], 1)
    modes = "bilinear", "nearest"
    resized = [
        ops.interpolate(images, mode=mode, **size)
        for mode in ("nearest", "nearest-exact", "bilinear", "bicubic")
        for size in (
            {"size": (5, 23)},
            {"scale_factor": 1.5},
            {"scale_factor": 0.7, "recompute_scale_factor": True},
        )
    ]
    return [
        *resized,
        *(
            ops.interpolate(images, (7, 1), mode=x, align_corners=True)
            for x in ("bilinear", "bicubic")
        ),
        *(ops.interpolate(images, (3, 4), mode=x, antialias=True) for x in ("bilinear", "bicubic")),
        ops.interpolate(images[0], images.shape[2], mode="linear"),
        ops.interpolate(images[None], (3, 9, 4), mode="trilinear"),
        *(
            ops.grid_sample(images, grid, *options)
            for options in product(modes, ("zeros", "border", "reflection"), (False, True))
        ),
        ops.grid_sample(images, grid, "bicubic"),
        ops.grid_sample(images[None], images[None, ..., :3]),
        ops.affine_grid(images[:, :2, 0, :3], images.shape, True),
        ops.affine_grid(images[:, :3, 0, :4], (2, 1, 2, 1, 3)),
        *(
            ops.roi_align(images, rois, (2, 3), 0.9, ratio, aligned)
            for ratio, aligned in ((-1, True), (2, False))
        ),
        ops.nms(boxes, scores, 0.3),
        ops.batched_nms(boxes, scores.round(decimals=1), boxes[:, 0].long() % 3 - 1, 0.1),
        ops.deform_conv2d(
            images, images, images[:, :2, :1, :1], images[:, 0, 0, 0], mask=images[:, :2]
        ),
        ops.matmul(images[0], images[1].mT),
    ]


@pytest.mark.full  # test_onnx_standard.py tries each of these operators.
def test_standard_operators_need_no_library():
    def inputs(height, width, count):
        torch.manual_seed(count)
        grid = 3 * torch.rand(2, 3, 5, 2) - 1.5
        return [
            torch.rand(2, 4, height, width),
            grid,
            formulas.scattered_boxes(count, 40),
            torch.rand(count),
        ]

    model = exported(with_standard_operators, inputs(8, 9, 20), [(2, 3), (), (0,), (0,)])
    onnx.checker.check_model(model, full_check=True)
    session = session_of(model, with_library=False)
    for sizes in (8, 9, 20), (13, 17, 70), (13, 17, 0):
        check_runs_like(session, with_standard_operators, inputs(*sizes), 2e-5)


def test_calls_that_onnx_would_change_keep_their_own_nodes():
    def function(images):
        return ops.interpolate(images, 3, mode="area"), ops.roi_align(
            images.double(), images[0, 0] / 2 // 1, 2
        )

    inputs = [torch.rand(1, 1, 5, 5)]
    model = exported(function, inputs)
    assert node_types(model, "ai.strida") == {"resize", "roi_align"}
    check_runs_like(session_of(model), function, inputs)


def test_deformable_attention():
    torch.manual_seed(0)
    small, large = [(8, 9), (4, 5)], [(20, 11), (10, 6)]
    layer = formulas.AttentionLayer(ops.multi_scale_deformable_attn, 32, 2).requires_grad_(False)
    model = exported(layer, [*layer.inputs(small, 7), torch.tensor(small)], [(1,), (1,), (1,), ()])
    assert node_types(model, "ai.strida") == {"deformable_attention"}
    layer.attend = lambda value, _, *samples: formulas.deformable_attention(large, value, *samples)
    check_runs_like(session_of(model), layer, [*layer.inputs(large, 90), torch.tensor(large)])


@pytest.mark.skipif(torch.__version__ < "2.9", reason="it needs a newer torch.export")
def test_exporting_needs_no_other_import():
    assert "knn" in printed_by("""
        import sys, torch, strida.torch as ops
        assert "onnxscript" not in sys.modules
        class Model(torch.nn.Module):
            def forward(self, x): return ops.knn(2, x)
        program = torch.onnx.export(Model().eval(), (torch.rand(1, 5, 3),), verbose=False)
        print([node.op_type for node in program.model.graph])
    """)


def run_node(name, feeds, types=(TensorProto.FLOAT,), **attributes):
    inputs = [
        helper.make_tensor_value_info(key, helper.np_dtype_to_tensor_dtype(x.dtype), None)
        for key, x in feeds.items()
    ]
    outputs = [helper.make_tensor_value_info(f"y{i}", each, None) for i, each in enumerate(types)]
    node = helper.make_node(
        name, feeds, [x.name for x in outputs], domain="ai.strida", **attributes
    )
    versions = [helper.make_opsetid("", 20), helper.make_opsetid("ai.strida", 1)]
    graph = helper.make_graph([node], "one node", inputs, outputs)
    return session_of(helper.make_model(graph, opset_imports=versions, ir_version=10)).run(
        None, feeds
    )


IMAGES, GRID = np.ones((1, 1, 2, 2), np.float32), np.zeros((1, 1, 1, 2), np.float32)


@pytest.mark.parametrize(
    ("feeds", "changes", "message"),
    [
        ({}, {"mode": "cubic"}, 'mode: expected one of bilinear, nearest, bicubic, got "cubic"'),
        ({}, {"mode": 1}, "mode: expected one of"),
        ({}, {"align": None}, "align: expected a value, got none"),
        ({}, {"align": 0.5}, "align: expected integers"),
        ({}, {"align": [1, 1]}, "align: expected one number"),
        ({"grid": None}, {}, "grid: expected an array, got none"),
        ({"grid": GRID[0]}, {}, "grid: expected 4 or 5 axes"),
        ({"grid": GRID[..., :1]}, {}, "grid: expected shape"),
        ({"input": IMAGES.astype(np.int32)}, {}, "input: expected float16, .* got int32"),
        ({"input": IMAGES.astype(str).astype(object)}, {}, "input: expected float16"),
        ({}, {"types": [TensorProto.UINT8]}, "out: expected float32, got uint8"),
        ({}, {"types": [TensorProto.FLOAT] * 2}, "outputs: expected 1, got 2"),
    ],
)
def test_a_bad_node_is_named(feeds, changes, message):
    given = {k: x for k, x in ({"input": IMAGES, "grid": GRID} | feeds).items() if x is not None}
    attributes = {"mode": "bilinear", "padding": "zeros", "align": 0} | changes
    with pytest.raises(Exception, match=f"strida::grid_sample: {message}"):
        run_node("grid_sample", given, **attributes)


@pytest.mark.parametrize(
    ("begin", "members"), [([0, 3], [0, 1]), ([2, 1], [0, 1]), ([], [0, 1]), ([0, 2], [0, 2])]
)
def test_a_bad_map_is_refused(begin, members):
    lists = {"begin": np.array(begin, np.int32), "members": np.array(members, np.int32)}
    with pytest.raises(Exception, match="strida::segment_sum: (begin|members): expected"):
        run_node("segment_sum", {"values": IMAGES[0, 0], **lists}, mean=0)


def test_a_missing_library_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(Path, "exists", lambda _: False)
    with pytest.raises(FileNotFoundError, match="onnxruntime-cpp"):
        strida.onnx.library_path()
