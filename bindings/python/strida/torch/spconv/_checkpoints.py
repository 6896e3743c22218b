"""Weights as older versions of spconv stored them.

The orders of axes have spconv's names: K is the output channels, C the input's, and RS the kernel.
"""

import math
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

from ..._options import choice, fail
from .conv import SparseConvolution

_NAME = "convert_state_dict"

# Version 2.1 chose for each layer, by its algorithm.
_ORDERS = {"1": ("RSCK",), "2.1": ("RSKC", "KRSC"), "2.2": ("KRSC",)}

# Version 2.1 had only the native algorithm, and so only RSKC, for a kernel of more taps.
_MOST_IMPLICIT_TAPS = 32

Layers = dict[str, SparseConvolution]


def _shape(layer: SparseConvolution, order: str) -> tuple[int, ...]:
    kernel, outputs = layer.kernel_size, layer.out_channels
    inputs = layer.in_channels // layer.groups
    return {
        "RSCK": (*kernel, inputs, outputs),
        "RSKC": (*kernel, outputs, inputs),
        "KRSC": (outputs, *kernel, inputs),
    }[order]


def _fitting(layer: SparseConvolution, weight: Tensor, layout: str) -> list[str]:
    return [order for order in _ORDERS[layout] if weight.shape == _shape(layer, order)]


def _algorithm(layer: SparseConvolution) -> str | None:
    """None if spconv 2.1 took its build's default: implicit GEMM with CUDA, or else the native."""
    if layer.algo is not None:
        return layer.algo.name
    return "Native" if math.prod(layer.kernel_size) > _MOST_IMPLICIT_TAPS else None


def _orders(layers: Layers, state: Mapping[str, Any], layout: str) -> dict[str, str]:
    """Each weight's order. One whose shape fits two follows the others of the same algorithm."""
    fitting = {key: _fitting(layer, state[key], layout) for key, layer in layers.items()}
    by_default = [fitting[key] for key, layer in layers.items() if _algorithm(layer) is None]
    default = "MaskImplicitGemm" if ["KRSC"] in by_default else "Native"
    return {
        key: fitting[key][0 if (_algorithm(layer) or default) == "Native" else -1]
        for key, layer in layers.items()
    }


def _moves(layer: SparseConvolution, order: str) -> str | None:
    """The order, or None if the weight's memory is right as it is.

    Every version reads that of a `conv1x1` layer as (C, K), whatever shape it gives it.
    """
    is_same = order == "KRSC" or (order == "RSKC" and max(layer.kernel_size) == 1)
    return None if layer.conv1x1 or is_same else order


def _converted(layer: SparseConvolution, weight: Tensor, order: str) -> Tensor:
    if _moves(layer, order):
        weight = weight.movedim(-1 if order == "RSCK" else -2, 0)
    return weight.reshape(_shape(layer, "KRSC")).contiguous()


def _misfit(layers: Layers, state: Mapping[str, Any], layout: str) -> str | None:
    for key, layer in layers.items():
        if not _fitting(layer, state[key], layout):
            shapes = " or ".join(str(_shape(layer, order)) for order in _ORDERS[layout])
            return f"{key} is {tuple(state[key].shape)}, where spconv {layout} has {shapes}"
    return None


def _only_layout(layers: Layers, state: Mapping[str, Any], layouts: tuple[str, ...]) -> str:
    """Several may fit, if it makes no difference which is taken."""
    misfits = {layout: _misfit(layers, state, layout) for layout in layouts}
    fitting = [layout for layout in layouts if misfits[layout] is None]
    if not fitting:
        reasons = "; ".join(map(str, misfits.values()))
        fail(_NAME, "state", "weights of the model's layers in one layout", f"others: {reasons}")
    outcomes = {
        tuple(_moves(layers[key], order) for key, order in _orders(layers, state, layout).items())
        for layout in fitting
    }
    if len(outcomes) > 1:
        expected = f'"1" or "2.1", since the shapes fit spconv {" and ".join(fitting)} alike'
        fail(_NAME, "layout", expected, None)
    return fitting[0]


def convert_state_dict(
    model: nn.Module, state: Mapping[str, Any], layout: str | None = None
) -> dict[str, Any]:
    """Returns a copy of `state`, from an older spconv, that `model.load_state_dict` can load.

    `layout` is the version of spconv that wrote the state: "1", or "2.1", which also serves 2.0.
    With None, it is told from the shapes of all the sparse layers' weights, and a ValueError is
    raised if they do not decide it. None also takes a state of 2.2 or later, which stays as it is.

    Example:
        >>> import torch
        >>> import strida.torch.spconv as spconv
        >>> model = spconv.SubMConv3d(4, 16, 3, bias=False)
        >>> old = {"weight": torch.ones(3, 3, 3, 4, 16)}  # spconv 1 put the kernel's axes first.
        >>> state = spconv.convert_state_dict(model, old)
        >>> state["weight"].shape
        torch.Size([16, 3, 3, 3, 4])
        >>> model.load_state_dict(state)
        <All keys matched successfully>
    """
    if layout is not None:
        choice(_NAME, "layout", layout, ("1", "2.1"))
    every = {
        f"{name}.weight" if name else "weight": module
        for name, module in model.named_modules(remove_duplicate=False)
        if isinstance(module, SparseConvolution)
    }
    if not every:
        fail(_NAME, "model", "one with strida's sparse convolutions", type(model).__name__)
    layers = {key: layer for key, layer in every.items() if key in state}
    if not layers:
        fail(_NAME, "state", f"the model's own keys, such as {next(iter(every))}", list(state)[:3])
    layout = _only_layout(layers, state, tuple(_ORDERS) if layout is None else (layout,))
    converted = OrderedDict(state)
    vars(converted).update(getattr(state, "__dict__", {}))  # PyTorch keeps modules' versions there.
    for key, order in _orders(layers, state, layout).items():
        converted[key] = _converted(layers[key], state[key], order)
    return converted
