"""Matrix products, and the convolution and the attention that are made of them."""

from .._framework import Array, Operand, framework_of
from .._options import Sizes, check_rank, choice, fail, flag, real, sizes
from .._records import RECORDS

__all__ = ["deform_conv2d", "matmul", "varlen_attn"]

_CONVENTIONS = RECORDS["deform_conv2d"].choices("convention")
_MASKS = RECORDS["varlen_attn"].choices("causal")
_WINDOWS = {(-1, -1): "none", (-1, 0): "lower_right"}


def matmul(input: Array, other: Operand) -> Array:
    """Multiplies matrices, as `torch.matmul` does.

    `input` is (M, K) and `other` is (K, N), and the result is (M, N). Either may have a leading
    batch axis, which the result then has too. One without, or with a batch of 1, is shared.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> ops.matmul(torch.tensor([[1.0, 2], [3, 4]]), torch.tensor([[10.0], [1]])).tolist()
        [[12.0], [34.0]]
    """
    xp = framework_of(input)
    check_rank("matmul", "input", input.shape, 2, 3)
    check_rank("matmul", "other", other.shape, 2, 3)
    batches = [xp.autocast(x if x.ndim == 3 else xp.unsqueeze(x, 0)) for x in (input, other)]
    product = xp.records["matmul"](*batches)
    return product.squeeze(0) if input.ndim == other.ndim == 2 else product


def deform_conv2d(
    input: Array,
    offset: Operand,
    weight: Operand,
    bias: Operand | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    mask: Operand | None = None,
    convention: str = "torchvision",
) -> Array:
    """Convolves with taps that offsets move, as `torchvision.ops.deform_conv2d` does.

    `input` is (N, Cin, H, W), `weight` is (Cout, Cin / groups, kH, kW), and `bias` is (Cout).
    `offset` (N, G * 2 * kH * kW, Ho, Wo) moves each of the kernel's elements, or taps, by (y, x)
    pixels, for each of G blocks of channels, and `mask` (N, G * kH * kW, Ho, Wo) multiplies its
    sample. `stride`, `padding` and `dilation` are each one number or two. The result is
    (N, Cout, Ho, Wo), in the type of `input`, under autocast too. With the `convention` "mmcv", a
    tap at a coordinate of exactly -1 gives its offset no gradient.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> image = torch.tensor([[[[1.0, 2, 3, 4]]]])
        >>> weight = torch.ones((1, 1, 1, 1))
        >>> offset = torch.zeros((1, 2, 1, 4))
        >>> offset[:, 1] = 0.5  # Read half a pixel to the right. Outside the image lie zeros.
        >>> ops.deform_conv2d(image, offset, weight)[0, 0].tolist()
        [[1.5, 2.5, 3.5, 2.0]]
    """
    xp, name = framework_of(input), "deform_conv2d"
    check_rank(name, "offset", offset.shape, 4)
    if bias is not None and tuple(bias.shape) != tuple(weight.shape[:1]):
        fail(name, "bias", f"shape {tuple(weight.shape[:1])}", tuple(bias.shape))
    options = (
        sizes(name, "stride", stride, 2),
        sizes(name, "padding", padding, 2, least=0),
        sizes(name, "dilation", dilation, 2),
        choice(name, "convention", convention, _CONVENTIONS),
    )
    if xp.is_autocasting(input):
        weight = xp.cast(weight, input.dtype)
    dtype = xp.computed_type(input)
    if mask is None:
        mask = xp.module.broadcast_to(xp.ones(offset, (), dtype), offset[:, ::2].shape)
    sums = xp.records[name](input, xp.cast(offset, dtype), xp.cast(mask, dtype), weight, *options)
    if bias is not None:
        sums += bias[:, None, None]
    return sums


def varlen_attn(
    query: Array,
    key: Operand,
    value: Operand,
    cu_seq_q: Operand,
    cu_seq_k: Operand,
    max_q: int,
    max_k: int,
    *,
    scale: float | None = None,
    window_size: tuple[int, int] = (-1, -1),
    enable_gqa: bool = False,
) -> Array:
    """Attends within packed sequences, as `torch.nn.attention.varlen.varlen_attn` does.

    `query` is (tokens, heads, depth), and so are `key` and `value`. Sequence i has the queries from
    element i of `cu_seq_q` up to element i + 1, and the keys that `cu_seq_k` gives likewise.
    `max_q` and `max_k`, the longest lengths, are not needed. `scale` multiplies the scores, and is
    by default 1 / sqrt(depth). A `window_size` of (-1, 0) is causal, with the last query at the
    last key. With `enable_gqa`, the keys may have fewer heads. The result has a row for each query,
    in the type of `query`.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> query = key = torch.zeros((3, 1, 1))  # With equal scores, attention takes the mean.
        >>> value = torch.tensor([2.0, 4, 10]).reshape(3, 1, 1)
        >>> offsets = torch.tensor([0, 2, 3])  # a sequence of two tokens, and a sequence of one
        >>> ops.varlen_attn(query, key, value, offsets, offsets, 2, 2).flatten().tolist()
        [3.0, 3.0, 10.0]
    """
    xp, name = framework_of(query), "varlen_attn"
    check_rank(name, "query", query.shape, 3)
    check_rank(name, "key", key.shape, 3)
    if tuple(window_size) not in _WINDOWS:
        fail(name, "window_size", "(-1, -1) or (-1, 0)", window_size)
    if not flag(name, "enable_gqa", enable_gqa) and xp.surely(query.shape[1] != key.shape[1]):
        fail(name, "key", f"{query.shape[1]} heads, without enable_gqa", tuple(key.shape))
    scales = [] if scale is None else [real(name, "scale", scale)]
    return xp.records[name](
        query,
        xp.cast(key, query.dtype),
        xp.cast(value, query.dtype),
        xp.indices(name, "cu_seq_q", cu_seq_q),
        xp.indices(name, "cu_seq_k", cu_seq_k),
        _MASKS.index(_WINDOWS[window_size[0], window_size[1]]),
        xp.as_option(scales) if xp.is_computed(scales) else scales,
    )
