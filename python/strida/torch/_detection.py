from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _arguments
from .._arguments import Sizes
from ._native import autocast_to_float, call, operator, save_two_tensors


def numbered_rois(input: Tensor, boxes: Tensor | Sequence[Tensor]) -> Tensor:
    """Turns a list with an (L, 4) tensor for each image into (K, 5)."""
    if isinstance(boxes, Tensor):
        return boxes
    numbered = [torch.nn.functional.pad(of, (1, 0), value=n) for n, of in enumerate(boxes)]
    return torch.cat(numbered) if numbered else input.new_empty(0, 5)


def _new_pooled(input: Tensor, rois: Tensor, size: list[int], *_: object) -> Tensor:
    return input.new_empty(_arguments.pooled_shape(input.shape, rois.shape, size))


@operator("ps_roi_pool", _new_pooled)
def _pool(input: Tensor, rois: Tensor, size: list[int], scale: float, convention: int) -> Tensor:
    out = _new_pooled(input, rois, size)
    call("ps_roi_pool", out.device, out, input, rois, scale, convention)
    return out


def _new_pool_gradient(d_out: Tensor, rois: Tensor, input_shape: list[int], *_: object) -> Tensor:
    return d_out.new_empty(input_shape)


@operator("ps_roi_pool_backward", _new_pool_gradient)
def _pool_backward(
    d_out: Tensor, rois: Tensor, input_shape: list[int], scale: float, convention: int
) -> Tensor:
    d_input = _new_pool_gradient(d_out, rois, input_shape)
    call("ps_roi_pool_backward", d_out.device, d_input, d_out, rois, scale, convention)
    return d_input


def _save_pooling(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(inputs[1])
    ctx.options = list(inputs[0].shape), *inputs[3:]


def _pool_gradients(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
    return _pool_backward(d_out, *ctx.saved_tensors, *ctx.options), None, None, None, None


_pool.register_autograd(_pool_gradients, setup_context=_save_pooling)
autocast_to_float(_pool)


def ps_roi_pool(
    input: Tensor,
    boxes: Tensor | Sequence[Tensor],
    output_size: Sizes,
    spatial_scale: float = 1.0,
    convention: str = "torchvision",
) -> Tensor:
    """Position-sensitive average pooling.

    `boxes` is (K, 5) or (B, 5, R) of (image, x1, y1, x2, y2), or a list with an (L, 4) tensor for
    each image. `convention` is "torchvision", "rfcn" (torch_npu) or "caffe" (Paddle).
    """
    boxes = numbered_rois(input, boxes)
    _arguments.check_rank("ps_roi_pool", "boxes", boxes.shape, 2, 3)
    rois = boxes.unsqueeze(2) if boxes.dim() == 2 else boxes
    size = _arguments.sizes("ps_roi_pool", "output_size", output_size, 2)
    return _pool(input, rois, size, float(spatial_scale), _arguments.convention(convention))


class PSROIPool(torch.nn.Module):
    """torch_npu's module: the "rfcn" convention, on rois (B, 5, R)."""

    def __init__(
        self,
        pooled_height: int = 7,
        pooled_width: int = 7,
        spatial_scale: float = 1 / 16,
        group_size: int = 7,
        output_dim: int = 22,
    ) -> None:
        super().__init__()
        if not pooled_height == pooled_width == group_size:
            got = pooled_height, pooled_width, group_size
            raise ValueError(f"strida::PSROIPool: expected equal pooled and group sizes, got {got}")
        self.spatial_scale = spatial_scale
        self.group_size = group_size
        self.output_dim = output_dim

    def forward(self, features: Tensor, rois: Tensor) -> Tensor:
        channels = self.output_dim * self.group_size**2
        if features.dim() != 4 or features.shape[1] != channels:
            got = tuple(features.shape)
            raise ValueError(
                f"strida::PSROIPool: features: expected (N, {channels}, H, W), got {got}"
            )
        return ps_roi_pool(features, rois, self.group_size, self.spatial_scale, "rfcn")


def _new_coded(anchors: Tensor, *_: object) -> Tensor:
    return torch.empty_like(anchors)


@operator("code_boxes", _new_coded)
def _code(anchors: Tensor, other: Tensor, weight: list[float], decodes: bool) -> Tensor:
    out = _new_coded(anchors)
    call("code_boxes", out.device, out, anchors, other, weight, decodes)
    return out


def _new_box_gradients(
    d_out: Tensor, anchors: Tensor, other: Tensor, *_: object
) -> tuple[Tensor, Tensor]:
    return torch.empty_like(anchors), torch.empty_like(other)


@operator("code_boxes_backward", _new_box_gradients)
def _code_backward(
    d_out: Tensor, anchors: Tensor, other: Tensor, weight: list[float], decodes: bool
) -> tuple[Tensor, Tensor]:
    gradients = _new_box_gradients(d_out, anchors, other)
    call("code_boxes_backward", d_out.device, *gradients, d_out, anchors, other, weight, decodes)
    return gradients


def _box_gradients(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
    return *_code_backward(d_out, *ctx.saved_tensors, *ctx.options), None, None


_code.register_autograd(_box_gradients, setup_context=save_two_tensors)
autocast_to_float(_code)


def _weights(name: str, weight: Tensor | Sequence[float]) -> list[float]:
    return _arguments.box_weights(
        name, weight.flatten().tolist() if isinstance(weight, Tensor) else weight
    )


def rotated_box_encode(anchors: Tensor, boxes: Tensor, weight: Tensor | Sequence[float]) -> Tensor:
    """The deltas from `anchors` to `boxes` (B, 5, N). Tensor weights wait for their device."""
    return _code(anchors, boxes, _weights("rotated_box_encode", weight), False)


def rotated_box_decode(anchors: Tensor, deltas: Tensor, weight: Tensor | Sequence[float]) -> Tensor:
    """The inverse of `rotated_box_encode`."""
    return _code(anchors, deltas, _weights("rotated_box_decode", weight), True)
