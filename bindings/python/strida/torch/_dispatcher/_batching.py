"""`torch.vmap`. The batch is folded into the axis along which a record stacks its problems."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from ..._records import Record
from ._dispatch import LIBRARY, Operator
from ._native import Arguments

if TYPE_CHECKING:
    from ._operators import Backward


def _batch_first(tensor: Tensor, dim: int | None, batch: int) -> Tensor:
    return tensor.expand(batch, *tensor.shape) if dim is None else tensor.movedim(dim, 0)


def _fold(tensor: Tensor, dim: int | None, batch: int, axis: int) -> Tensor:
    batched = _batch_first(tensor, dim, batch)
    axis += batched.dim() - 1 if axis < 0 else 0
    return batched.movedim(0, axis).flatten(axis, axis + 1)


def _unfold(tensor: Tensor, batch: int, axis: int) -> Tensor:
    axis += tensor.dim() if axis < 0 else 0
    return tensor.unflatten(axis, (batch, tensor.shape[axis] // batch)).movedim(axis, 0)


def _fold_spec(spec: Sequence[int], batch: int, axis: int) -> list[int]:
    """Strides of 0 ask for a row-major gradient."""
    shape = list(spec[: len(spec) // 2])
    shape[axis] *= batch
    return shape + [0] * len(shape)


def _renumbered(rois: Tensor, images: int) -> Tensor:
    """Points each problem's rois at its own images. A bad index stays bad."""
    index, rest = rois[:, :, :1], rois[:, :, 1:]
    first = images * torch.arange(len(rois), device=rois.device)
    is_good = (index >= 0) & (index < images) & (index == index.floor())
    moved = torch.where(is_good, index + first.view(-1, *[1] * (rois.dim() - 1)), -1)
    return torch.cat([moved, rest], 2)


def _folded(
    record: Record, batch: int, dims: Sequence[Any], arguments: Arguments
) -> tuple[list[Any], list[Any], Any]:
    """The arguments of one large call, each input's axis, and the result's."""
    if batch == 0:
        raise NotImplementedError(f"strida::{record.name} cannot vmap over an empty axis")
    given, dims = list(arguments), list(dims)
    axes, result_axis = [x.stacks_along for x in record.inputs], record.stacks_along
    names = [each.name for each in record.inputs] + [each.name for each in record.options]
    rois = next((i for i, each in enumerate(record.inputs) if each.names_images), None)
    if rois is not None and dims[rois] is not None:
        # The channels no longer share their rois, so the images are stacked instead.
        is_spec = not isinstance(given[0], Tensor)
        images = given[0][0] if is_spec else _batch_first(given[0], dims[0], batch).shape[1]
        given[rois], dims[rois] = _renumbered(given[rois].movedim(dims[rois], 0), images), 0
        axes, result_axis = [0] * len(axes), 0
    for index, name in enumerate(names):
        axis = axes[index] if index < len(axes) else None
        if axis is None:
            if isinstance(dims[index], int):
                raise NotImplementedError(f"strida::{record.name} cannot vmap over {name}")
        elif isinstance(given[index], Tensor):
            given[index] = _fold(given[index], dims[index], batch, axis)
        elif given[index] is not None:
            given[index] = _fold_spec(given[index], batch, axis)
    return given, axes, result_axis


def _completed(operator: Operator, dims: Any, given: Arguments) -> tuple[Arguments, Arguments]:
    arguments = operator.complete(given)
    return (*dims, *[None] * (len(arguments) - len(given))), arguments


def _batched_forward(record: Record, forward: Operator, info: Any, dims: Any, *given: Any) -> Any:
    dims, arguments = _completed(forward, dims, given)
    folded, _, axis = _folded(record, info.batch_size, dims, arguments)
    found = forward(*folded)
    if len(record.results) == 1:
        return _unfold(found, info.batch_size, axis), 0
    return [_unfold(each, info.batch_size, axis) for each in found], [0] * len(found)


def _batched_backward(
    record: Record, backward: "Backward", info: Any, dims: Any, *given: Any
) -> Any:
    dims, given = _completed(backward, dims, given)
    (dims, d_out_dim, _), (arguments, d_out, wanted) = backward.split(dims), backward.split(given)
    batch = info.batch_size
    folded, axes, axis = _folded(record, batch, dims, tuple(arguments))
    found = backward(*backward.joined(folded, _fold(d_out, d_out_dim, batch, axis), wanted))
    variables = record.variables
    results = [
        (_unfold(gradient, batch, axes[i]), 0) if wanted >> i & 1 else (gradient, None)
        for i, gradient in zip(variables, found if len(variables) > 1 else [found], strict=True)
    ]
    return tuple(zip(*results, strict=True)) if len(results) > 1 else results[0]


def register_batching(record: Record, forward: Operator, backward: Operator | None) -> None:
    rules: list[tuple[Callable[..., Any], Operator]] = [(_batched_forward, forward)]
    if backward is not None:
        rules.append((_batched_backward, backward))
    for rule, operator in rules:
        for overload in operator.overloads:
            torch.library.register_vmap(overload, partial(rule, record, operator), lib=LIBRARY)
