"""FlashAttention's functions, over PyTorch's fused attention. Tokens are (..., heads, depth)."""

from itertools import groupby, pairwise
from typing import Any

import torch
from torch import Tensor

from .._options import check_rank, fail
from ..torch._framework import TORCH
from ._entries import absent, named


def flash_attn_func(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    dropout_p: float = 0.0,
    softmax_scale: float | None = None,
    causal: bool = False,
    window_size: tuple[int, int] = (-1, -1),
    softcap: float = 0.0,
    alibi_slopes: Tensor | None = None,
    deterministic: bool = False,
    return_attn_probs: bool = False,
    block_table: Tensor | None = None,
) -> Tensor:
    asked = {
        "window_size": tuple(window_size) != (-1, -1),
        "softcap": softcap > 0,
        "alibi_slopes": alibi_slopes is not None,
        "return_attn_probs": return_attn_probs,
        "block_table": block_table is not None,
    }
    for option, is_asked in asked.items():
        if is_asked:
            raise NotImplementedError(f"strida.dropin does not supply flash_attn's {option}.")
    check_rank("flash_attn", "q", q.shape, 4)
    queries, keys, mask = q.shape[1], k.shape[1], None
    if causal and queries != keys:  # FlashAttention lines up the ends, and PyTorch the starts.
        mask = q.new_ones(queries, keys, dtype=torch.bool).tril(keys - queries)
    # Most processors emulate 16-bit products, many times more slowly.
    real = TORCH.computed_type(q) if q.is_cpu else q.dtype
    with torch.autocast(q.device.type, enabled=False):
        out = torch.nn.functional.scaled_dot_product_attention(
            *(x.to(real).transpose(1, 2) for x in (q, k, v)),
            attn_mask=mask,
            dropout_p=dropout_p,
            is_causal=causal and mask is None,
            scale=softmax_scale,
            enable_gqa=q.shape[2] != k.shape[2],
        )
    return out.transpose(1, 2).contiguous().to(q.dtype)


def _lengths(argument: str, ends: Tensor, tokens: Tensor) -> list[int]:
    if torch.jit.is_tracing() or torch.compiler.is_exporting():
        raise NotImplementedError(
            "strida.dropin cannot trace or export flash_attn's packed sequences, "
            "since the graph would keep the example's lengths."
        )
    offsets = ends.tolist()
    lengths = [end - begin for begin, end in pairwise(offsets)]
    if offsets[:1] != [0] or offsets[-1] != tokens.shape[0] or min(lengths, default=0) < 0:
        fail("flash_attn", argument, f"rising offsets from 0 to {tokens.shape[0]}", ends)
    return lengths


def flash_attn_varlen_func(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    *options: Any,
    **keywords: Any,
) -> Tensor:
    """Neighbouring sequences of one length, as a point transformer's patches are, make a batch."""
    check_rank("flash_attn", "q", q.shape, 3)
    lengths = _lengths("cu_seqlens_q", cu_seqlens_q, q), _lengths("cu_seqlens_k", cu_seqlens_k, k)
    runs = [(len(list(run)), *pair) for pair, run in groupby(zip(*lengths, strict=True))]
    runs = runs or [(0, 0, 0)]

    def batches(tokens: Tensor, side: int) -> list[Tensor]:
        parts = tokens.split([run[0] * run[side] for run in runs])
        return [x.unflatten(0, (run[0], run[side])) for x, run in zip(parts, runs, strict=True)]

    triples = zip(batches(q, 1), batches(k, 2), batches(v, 2), strict=True)
    return torch.cat([flash_attn_func(*x, *options, **keywords).flatten(0, 1) for x in triples])


def _unpacked(packed: Tensor, count: int) -> tuple[Any, ...]:
    if packed.ndim < 4 or packed.shape[-3] != count:
        fail(
            "flash_attn", "the packed tensor", f"(..., {count}, heads, depth)", tuple(packed.shape)
        )
    return packed.unbind(-3)


def flash_attn_qkvpacked_func(qkv: Tensor, *options: Any, **keywords: Any) -> Tensor:
    return flash_attn_func(*_unpacked(qkv, 3), *options, **keywords)


def flash_attn_kvpacked_func(q: Tensor, kv: Tensor, *options: Any, **keywords: Any) -> Tensor:
    return flash_attn_func(q, *_unpacked(kv, 2), *options, **keywords)


def flash_attn_varlen_qkvpacked_func(
    qkv: Tensor, cu_seqlens: Tensor, max_seqlen: int, *options: Any, **keywords: Any
) -> Tensor:
    sequences = cu_seqlens, cu_seqlens, max_seqlen, max_seqlen
    return flash_attn_varlen_func(*_unpacked(qkv, 3), *sequences, *options, **keywords)


def flash_attn_varlen_kvpacked_func(
    q: Tensor, kv: Tensor, *options: Any, **keywords: Any
) -> Tensor:
    return flash_attn_varlen_func(q, *_unpacked(kv, 2), *options, **keywords)


_INTERFACE = named(
    flash_attn_func,
    flash_attn_kvpacked_func,
    flash_attn_qkvpacked_func,
    flash_attn_varlen_func,
    flash_attn_varlen_kvpacked_func,
    flash_attn_varlen_qkvpacked_func,
) | absent("flash_attn", "flash_attn_with_kvcache")

MODULES = {
    "flash_attn": {"__version__": "2.8.3", **_INTERFACE},
    "flash_attn.flash_attn_interface": _INTERFACE,
}
