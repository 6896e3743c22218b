from collections.abc import Sequence

from torch import Tensor

from .. import _arguments
from ._define import computed_type, differentiable
from ._native import autocast_to_float


def _new_attended(value: Tensor, locations: Tensor, *_: object) -> Tensor:
    return value.new_empty(value.shape[0], locations.shape[1], value.shape[2] * value.shape[3])


_attend = differentiable(
    "deformable_attention",
    "Tensor value, Tensor locations, Tensor weights, SymInt[] sizes",
    _new_attended,
)
autocast_to_float(_attend)


def multi_scale_deformable_attn(
    value: Tensor,
    value_spatial_shapes: Tensor | Sequence[Sequence[int]],
    sampling_locations: Tensor,
    attention_weights: Tensor,
) -> Tensor:
    """mmcv's `multi_scale_deformable_attn_pytorch`. Shapes in a tensor wait for their device."""
    name = "multi_scale_deformable_attn"
    _arguments.check_rank(name, "value", value.shape, 4)
    _arguments.check_rank(name, "sampling_locations", sampling_locations.shape, 6)
    shapes = (
        value_spatial_shapes.tolist()
        if isinstance(value_spatial_shapes, Tensor)
        else value_spatial_shapes
    )
    sizes = [
        n for shape in shapes for n in _arguments.sizes(name, "value_spatial_shapes", shape, 2)
    ]
    real = computed_type(value)
    return _attend(value, sampling_locations.to(real), attention_weights.to(real), sizes)
