"""patch() takes each copy of deformable attention in transformers whole."""

import sys
from importlib import import_module

import pytest
import strida.torch as ops
import torch
from comparing import results
from strida.torch._stand_ins import ATTENTION, MODULES_WITH_ATTENTION
from torch.testing import assert_close

NAME, LEVELS = "multi_scale_deformable_attention", [(6, 7), (3, 4)]


def attention_of(module, method="default"):
    """As a function of the values, the locations (B, Q, heads, 2, 3, 2) and their weights."""
    if hasattr(module, "MultiScaleDeformableAttention"):
        layer = module.MultiScaleDeformableAttention()
        return lambda v, at, w: layer(v, torch.tensor(LEVELS), LEVELS, None, at, w, 64)
    if hasattr(module, NAME):
        return lambda v, at, w: getattr(module, NAME)(v, torch.tensor(LEVELS), at, w)
    function = getattr(module, f"{NAME}_v2")
    return lambda v, at, w: function(v, LEVELS, at.flatten(3, 4), w.flatten(3), [2, 4], method)


def inputs():
    """Half of the points lie on pixels' centres, as all do before training."""
    locations = 1.4 * torch.rand(2, 10, 2, 2, 3, 2) - 0.2
    sides = torch.tensor(LEVELS).flip(1)[:, None]
    locations[:, ::2] = ((locations[:, ::2] * sides).floor() + 0.5) / sides
    return torch.randn(2, 54, 2, 8), locations, torch.rand(2, 10, 2, 2, 3)


def model_named(model):
    pytest.importorskip("transformers")
    return import_module(f"transformers.models.{model}.modeling_{model}")


@pytest.mark.parametrize(
    "model",
    [
        pytest.param(
            x, marks=[] if x in ("d_fine", "deformable_detr", "mask2former") else [pytest.mark.full]
        )
        for x in (name.split(".")[2] for name in MODULES_WITH_ATTENTION if "transformers" in name)
    ],
)
def test_it_changes_no_answer(model):
    attention, given = attention_of(model_named(model)), inputs()
    expected = results(attention, given)
    with ops.patch() as patched:
        assert_close(results(attention, given), expected, atol=1e-4, rtol=1e-5)
    attention(*given)
    assert (patched.taken, patched.left) == ({NAME: 1}, {})


def test_what_it_leaves():
    module, (value, locations, weights) = model_named("d_fine"), inputs()
    for reason, method, given in (
        ("not bilinear", "discrete", (value, locations, weights)),
        ("not finite", "default", (value, locations / 0, weights)),
        ("types", "default", (value.bfloat16(), locations.bfloat16(), weights.bfloat16())),
    ):
        expected = attention_of(module, method)(*given)
        with ops.patch() as patched:
            assert_close(attention_of(module, method)(*given), expected, equal_nan=True)
        assert not patched.taken and reason in patched.report()


def test_a_model_that_is_imported_later(tmp_path, monkeypatch):
    source = f"""
def {NAME}(value, value_spatial_shapes, sampling_locations, attention_weights):
    return "the original"

def {NAME}_v2(value, other_parameters):
    return "the original"
"""
    assert {NAME, f"{NAME}_v2"} <= set(ATTENTION)
    names = ["during_a_patch", "after_a_patch"]
    for name in names:
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("strida.torch._patch.MODULES_WITH_ATTENTION", names)
    with ops.patch() as patched, ops.patch():
        assert not set(names) & set(sys.modules)
        module = import_module(names[0])
        assert attention_of(module)(*inputs()).shape == (2, 10, 16)
        assert getattr(module, f"{NAME}_v2")(*inputs()[:2]) == "the original"
    assert (patched.taken, patched.left) == ({NAME: 1}, {})
    for module in map(import_module, names):
        assert attention_of(module)(*inputs()) == "the original"
        assert type(module.__loader__).__name__ == "SourceFileLoader"
