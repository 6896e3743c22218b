"""flash_attn, against attention that is written out."""

from itertools import pairwise

import pytest
import torch
from entries import MEMBERS, both_passes, covers, ints
from torch.testing import assert_close

FLASH = MEMBERS["flash_attn"]


def attention(q, k, v, scale=None, causal=False):
    k, v = (x.repeat_interleave(q.shape[-2] // x.shape[-2], -2) for x in (k, v))
    scores = torch.einsum("...qhd,...khd->...hqk", q, k) * (scale or q.shape[-1] ** -0.5)
    if causal:  # A query sees the keys that are at least as far from their end.
        from_end = [torch.arange(n).flip(0) for n in scores.shape[-2:]]
        scores = scores.masked_fill(from_end[0][:, None] > from_end[1], -torch.inf)
    return torch.einsum("...hqk,...khd->...qhd", scores.softmax(-1).nan_to_num(), v)


@covers("flash_attn", "flash_attn_func flash_attn_kvpacked_func flash_attn_qkvpacked_func")
@pytest.mark.parametrize("causal", [False, True])
def test_batches(ext, device, causal):
    qkv, kv = torch.randn(2, 5, 3, 4, 8), torch.randn(2, 7, 2, 2, 8)
    q, k, v = qkv.unbind(2)
    assert_close(
        ext.flash_attn_qkvpacked_func(qkv, 0, 0.3, causal), attention(q, k, v, 0.3, causal)
    )
    expected = attention(q, *kv.unbind(2), causal=causal)
    assert_close(ext.flash_attn_kvpacked_func(q, kv, causal=causal), expected)
    few = k[:, :3], v[:, :3]
    assert_close(ext.flash_attn_func(q, *few, causal=causal), attention(q, *few, causal=causal))


@covers(
    "flash_attn",
    "flash_attn_varlen_func flash_attn_varlen_kvpacked_func flash_attn_varlen_qkvpacked_func",
)
def test_packed_sequences(ext, device):
    qkv, ends, key_ends = torch.randn(13, 3, 2, 8), [0, 4, 8, 8, 9, 13], [0, 2, 4, 7, 7, 13]

    def expected(qkv, key_ends):
        spans = zip(pairwise(ends), pairwise(key_ends), strict=True)
        return torch.cat(
            [attention(qkv[a:b, 0], *qkv[c:d, 1:].unbind(1)) for (a, b), (c, d) in spans]
        )

    def packed(qkv):
        return ext.flash_attn_varlen_qkvpacked_func(qkv, ints(ends), max_seqlen=4, dropout_p=0)

    out, d_out, d_qkv = both_passes(packed, qkv)
    reference = expected(qkv.requires_grad_(), ends)
    assert_close((out, d_qkv), (reference, *torch.autograd.grad(reference, qkv, d_out)))
    assert_close(packed(qkv.half()), out.half(), atol=5e-3, rtol=0)
    sequences, out = (ints(ends), ints(key_ends), 4, 6), expected(qkv, key_ends)
    assert_close(ext.flash_attn_varlen_func(*qkv.unbind(1), *sequences), out)
    assert_close(ext.flash_attn_varlen_kvpacked_func(qkv[:, 0], qkv[:, 1:], *sequences), out)
    assert ext.flash_attn_varlen_qkvpacked_func(qkv[:0], ints([0]), 0).shape == (0, 2, 8)


@pytest.mark.parametrize("dropout", [0, 0.5])
@pytest.mark.parametrize("ends", [[], [1, 4], [0, 3], [0, 5, 4]])
def test_offsets_that_miss_tokens(ends, dropout):
    with pytest.raises(ValueError, match="rising offsets from 0 to 4|at least one offset"):
        FLASH["flash_attn_varlen_qkvpacked_func"](torch.ones(4, 3, 1, 8), ints(ends), 4, dropout)


def test_dropout():
    q, kv, ends, key_ends = (
        torch.randn(9, 4, 8),
        torch.randn(11, 2, 2, 8),
        [0, 3, 6, 9],
        [0, 5, 10, 11],
    )

    def attend(dropout):
        packed = FLASH["flash_attn_varlen_kvpacked_func"]
        return packed(q, kv, ints(ends), ints(key_ends), 3, 5, dropout, causal=True)

    assert_close(attend(1e-12), attend(0))
    assert not torch.allclose(attend(0.5), attend(0))


@pytest.mark.parametrize(
    ("option", "value"),
    {
        "window_size": (2, 2),
        "softcap": 30.0,
        "alibi_slopes": torch.ones(1),
        "return_attn_probs": True,
    }.items(),
)
def test_an_option_that_is_not_supplied(option, value):
    packed = FLASH["flash_attn_varlen_qkvpacked_func"]
    with pytest.raises(NotImplementedError, match=option):
        packed(torch.ones(4, 3, 1, 8), ints([0, 4]), 4, **{option: value})


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:.*deprecated")
def test_a_trace_with_dropout_does_not_keep_the_lengths():
    packed = FLASH["flash_attn_varlen_qkvpacked_func"]
    with pytest.raises(NotImplementedError, match="the example's lengths"):
        torch.jit.trace(lambda *x: packed(*x, 4, 0.5), (torch.ones(4, 3, 1, 8), ints([0, 1, 4])))
