"""FlashAttention's functions, over `varlen_attn`. Tokens are (..., heads, depth)."""

from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

import torch
from torch import Tensor

from .._options import check_rank, fail
from ..torch import varlen_attn
from ..torch._framework import TORCH
from ._entries import absent, named


@dataclass
class _Options:
    """What every function takes after its tokens and their lengths."""

    dropout_p: float = 0.0
    softmax_scale: float | None = None
    causal: bool = False
    window_size: tuple[int, int] = (-1, -1)
    softcap: float = 0.0
    alibi_slopes: Tensor | None = None
    deterministic: bool = False
    return_attn_probs: bool = False
    block_table: Tensor | None = None

    def __post_init__(self) -> None:
        asked = {
            "window_size": tuple(self.window_size) != (-1, -1),
            "softcap": self.softcap > 0,
            "alibi_slopes": self.alibi_slopes is not None,
            "return_attn_probs": self.return_attn_probs,
            "block_table": self.block_table is not None,
        }
        for option, is_asked in asked.items():
            if is_asked:
                raise NotImplementedError(f"strida.dropin does not supply flash_attn's {option}.")

    def need_pytorch(self, q: Tensor) -> bool:
        """Ours has no dropout, and on a GPU does not use the tensor cores, as PyTorch's does."""
        is_eager = not (torch.jit.is_tracing() or torch.compiler.is_compiling())
        return self.dropout_p > 0 or (is_eager and q.is_cuda and q.dtype.itemsize == 2)

    def by_strida(self, q: Tensor, k: Tensor, v: Tensor, ends: Tensor, key_ends: Tensor) -> Tensor:
        window = (-1, 0) if self.causal else (-1, -1)
        scale = self.softmax_scale
        return varlen_attn(
            q, k, v, ends, key_ends, 0, 0, scale=scale, window_size=window, enable_gqa=True
        )

    def by_pytorch(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        queries, keys, mask = q.shape[1], k.shape[1], None
        # FlashAttention lines up the ends, and PyTorch the starts.
        if self.causal and queries != keys:
            mask = q.new_ones(queries, keys, dtype=torch.bool).tril(keys - queries)
        # Most processors emulate 16-bit products, many times more slowly.
        real = TORCH.computed_type(q) if q.is_cpu else q.dtype
        with torch.autocast(q.device.type, enabled=False):
            out = torch.nn.functional.scaled_dot_product_attention(
                *(x.to(real).transpose(1, 2) for x in (q, k, v)),
                attn_mask=mask,
                dropout_p=self.dropout_p,
                is_causal=self.causal and mask is None,
                scale=self.softmax_scale,
                enable_gqa=q.shape[2] != k.shape[2],
            )
        return out.transpose(1, 2).contiguous().to(q.dtype)


def flash_attn_func(q: Tensor, k: Tensor, v: Tensor, *options: Any, **keywords: Any) -> Tensor:
    given = _Options(*options, **keywords)
    check_rank("flash_attn", "q", q.shape, 4)
    if given.need_pytorch(q):
        return given.by_pytorch(q, k, v)
    ends, key_ends = (torch.arange(x.shape[0] + 1, device=q.device) * x.shape[1] for x in (q, k))
    out = given.by_strida(q.flatten(0, 1), k.flatten(0, 1), v.flatten(0, 1), ends, key_ends)
    return out.reshape(*q.shape[:3], v.shape[3])


def _lengths(argument: str, ends: Tensor, tokens: Tensor) -> list[int]:
    if torch.jit.is_tracing() or torch.compiler.is_exporting():
        raise NotImplementedError(
            "strida.dropin cannot trace or export flash_attn's packed sequences with dropout, "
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
    given = _Options(*options, **keywords)
    check_rank("flash_attn", "q", q.shape, 3)
    if not given.need_pytorch(q):
        return given.by_strida(q, k, v, cu_seqlens_q, cu_seqlens_k)
    # Neighbouring sequences of one length, as a point transformer's patches are, make a batch.
    lengths = _lengths("cu_seqlens_q", cu_seqlens_q, q), _lengths("cu_seqlens_k", cu_seqlens_k, k)
    runs = [(len(list(run)), *pair) for pair, run in groupby(zip(*lengths, strict=True))]
    runs = runs or [(0, 0, 0)]

    def batches(tokens: Tensor, side: int) -> list[Tensor]:
        parts = tokens.split([run[0] * run[side] for run in runs])
        return [x.unflatten(0, (run[0], run[side])) for x, run in zip(parts, runs, strict=True)]

    triples = zip(batches(q, 1), batches(k, 2), batches(v, 2), strict=True)
    return torch.cat([given.by_pytorch(*x).flatten(0, 1) for x in triples])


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
