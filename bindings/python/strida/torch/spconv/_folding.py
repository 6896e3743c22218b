"""At inference, a convolution applies the batch norm and the ReLU after it as it writes its rows.

The scale and the shift are found on every call, so no edit of a weight can leave them stale.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from .._graphs import in_graph
from .._private import has_hooks, is_any_autocast_enabled, is_transformed

# The `forward` of each class that is known to do just that. A subclass may have its own.
NORMS: set[Any] = {nn.BatchNorm1d.forward, nn.SyncBatchNorm.forward}
RECTIFIERS: set[Any] = {nn.ReLU.forward}
CONVOLUTIONS: set[Any] = set()

_TYPES = torch.float32, torch.float16, torch.bfloat16


class Epilogue(NamedTuple):
    scale: Tensor
    shift: Tensor
    relu: bool


def _is_only(module: nn.Module, kind: set[Any]) -> bool:
    return type(module).forward in kind and "forward" not in vars(module) and not has_hooks(module)


def epilogue_of(modules: Sequence[Any], features: Tensor) -> Epilogue | None:
    """For a convolution at the head of `modules`, if nothing could tell that they were folded."""
    if in_graph() or len(modules) < 2 or not _is_only(modules[0], CONVOLUTIONS):
        return None
    convolution, norm = modules[:2]
    if not _is_only(norm, NORMS) or norm.training or max(convolution.kernel_size) == 1:
        return None
    mean, variance = norm.running_mean, norm.running_var
    if mean is None or variance is None or is_transformed() or is_any_autocast_enabled():
        return None
    by_channel = [x for x in (mean, variance, norm.weight, norm.bias) if x is not None]
    used = features, *convolution.parameters(), convolution.weight, *by_channel
    if features.dtype not in _TYPES or (
        torch.is_grad_enabled() and any(x.requires_grad for x in used)
    ):
        return None
    # A norm that does not fit gets to raise its own error.
    if any(
        x.shape != (convolution.out_channels,)
        or x.device != features.device
        or x.dtype not in (features.dtype, torch.float32)
        for x in by_channel
    ):
        return None
    scale = (variance.float() + norm.eps).rsqrt_()
    if norm.weight is not None:
        scale *= norm.weight
    shift = scale * (-mean if convolution.bias is None else convolution.bias.float() - mean)
    if norm.bias is not None:
        shift += norm.bias
    return Epilogue(scale, shift, len(modules) > 2 and _is_only(modules[2], RECTIFIERS))
