from collections.abc import Sequence

from torch import Tensor

from .. import _options
from ._dispatcher._shortcut import shortcut
from ._frontend import as_type, computed_type, fx_leaf

_attend = shortcut("deformable_attention", autocasts=True)


def _level_sizes(shapes: Tensor | Sequence[Sequence[int]]) -> Tensor | list[int]:
    if not isinstance(shapes, Tensor):
        return _options.level_sizes(shapes)
    if shapes.dim() != 2 or shapes.shape[1] != 2:
        name = "multi_scale_deformable_attn"
        _options.fail(name, "value_spatial_shapes", "shape (levels, 2)", tuple(shapes.shape))
    return shapes.flatten()


@fx_leaf
def multi_scale_deformable_attn(
    value: Tensor,
    value_spatial_shapes: Tensor | Sequence[Sequence[int]],
    sampling_locations: Tensor,
    attention_weights: Tensor,
    num_points_list: Sequence[int] | None = None,
) -> Tensor:
    """mmcv's `multi_scale_deformable_attn_pytorch`. Shapes in a tensor wait for their device.

    D-FINE's `num_points_list` gives each level's points, which then share one axis.
    """
    real = computed_type(value)
    points = as_type(real, sampling_locations), as_type(real, attention_weights)
    counts = [] if num_points_list is None else list(num_points_list)
    out = _attend(value, *points, _level_sizes(value_spatial_shapes), counts)
    return as_type(value.dtype, out)  # Autocast widens it, and mmcv's keeps the values' type.
