"""Batch norm over features that may have no rows."""

from collections.abc import Callable
from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from .._frontend import as_type, computed_type
from .._graphs import holds_now, in_graph
from .._private import check


def on_features(module: nn.Module, call: Callable[[Tensor], Tensor], features: Tensor) -> Tensor:
    """An empty scan leaves a batch norm's statistics alone, and so must not count as a batch.

    Without a momentum, they are an average over that count. A `SyncBatchNorm` sees other scans too.
    """
    if not in_graph() and features.shape[0] > 0:
        return call(features)
    counts = [
        norm.num_batches_tracked
        for norm in module.modules()
        if isinstance(norm, nn.BatchNorm1d) and norm.training
        if norm.num_batches_tracked is not None
    ]
    earlier = [count.clone() for count in counts]
    result = call(features)
    for count, before in zip(counts, earlier, strict=True):
        count.copy_(count.where(count.new_full((), features.shape[0]) > 0, before))
    return result


def _batch_norm(
    input: Tensor,
    running_mean: Any,
    running_var: Any,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    x = as_type(computed_type(input), input)
    mean, variance = running_mean, running_var
    if training:
        check(x.shape[0] != 1, lambda: "batch norm needs more than one site to train on")
        rows = x.new_full((), x.shape[0])
        mean = x.sum(0) / rows.clamp(min=1)
        variance = (x - mean).square().sum(0) / rows.clamp(min=1)
        if running_mean is not None:
            share, unbiased = momentum * rows.sign(), variance * rows / (rows - 1)
            running_mean.add_(share * (mean.detach() - running_mean))
            running_var.add_(share * (unbiased.detach() - running_var))
    scale = (as_type(x.dtype, variance) + eps).rsqrt()
    result = (x - mean) * (scale if weight is None else scale * weight)
    return as_type(input.dtype, result if bias is None else result + bias)


class AnyRows(TorchFunctionMode):
    """PyTorch's batch norm asks whether it has rows, which stops a graph in which the data decides.

    Under this mode, those calls take a formula that serves both cases.
    """

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is F.batch_norm and args and args[0].dim() == 2:
            function = function if holds_now(args[0].shape[0] > 0) else _batch_norm
        return function(*args, **(kwargs or {}))
