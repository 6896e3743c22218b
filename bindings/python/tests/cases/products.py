from functools import partial

import torch

from ._case import Case, constant, option, variable

image = variable(lambda s: torch.rand(s.k, 4, s.k + 1, s.k + 2))
offset = variable(lambda s: 4 * torch.rand(s.k, 8, s.k, s.k + 1) - 2)
mask = variable(lambda s: torch.rand(s.k, 4, s.k, s.k + 1))
weight = variable(lambda s: torch.randn(2 * s.c, 4, 2, 2))
bias = variable(lambda s: torch.randn(2 * s.c))

queries = variable(lambda s: torch.randn(s.n, 2 * s.c, 4))
keys = variable(lambda s: torch.randn(s.n, 2 * s.c, 4))
values = variable(lambda s: torch.randn(s.n, 2 * s.c, 3))
ends = constant(lambda s: (torch.arange(s.k + 1) * s.n // s.k).int())

Deformable = partial(Case, derivatives=1, vmaps=False)


def causal_by_sequence(queries, keys, values, ends):
    sequences = (
        x.transpose(0, 1).tensor_split(ends[1:-1].tolist(), 1) for x in (queries, keys, values)
    )
    attend = partial(torch.nn.functional.scaled_dot_product_attention, is_causal=True, scale=0.3)
    return torch.cat(list(map(attend, *sequences)), 1).transpose(0, 1)


CASES = {
    "matmul": Case(
        lambda ops, a, b: ops.matmul(a, b),
        variable(lambda s: torch.rand(s.k, s.n, 5 * s.k - 7)),
        variable(lambda s: torch.rand(5 * s.k - 7, s.k + 3)),
        peer="torch",
        vmaps=False,
    ),
    "varlen_attn": Case(
        lambda ops, *given: ops.varlen_attn(*given, given[3], 0, 0, scale=0.3, window_size=(-1, 0)),
        queries,
        keys,
        values,
        ends,
        peer=causal_by_sequence,
        derivatives=1,
        vmaps=False,
    ),
    "deform_conv2d": Deformable(
        lambda ops, *given: ops.deform_conv2d(*given[:4], mask=given[4]),
        image,
        offset,
        weight,
        bias,
        mask,
        peer="torchvision.ops",
    ),
    "deform_conv2d_with_a_dilation": Deformable(
        lambda ops, x, weight, side: ops.deform_conv2d(
            x, x[:, :2], weight[..., :1, :1], dilation=side
        ),
        image,
        weight,
        option(lambda s: torch.tensor(s.k)),
    ),
    "DeformConv2d": Deformable(
        lambda layer, *given: layer(*given),
        image,
        offset,
        layer=lambda ops: ops.DeformConv2d(4, 2, 2),
        peer="torchvision.ops",
    ),
    "ModulatedDeformConv2d": Deformable(
        lambda layer, *given: layer(*given),
        image,
        offset,
        mask,
        layer=lambda ops: ops.ModulatedDeformConv2d(4, 2, 2),
    ),
    "DeformConv2dPack": Deformable(
        lambda layer, x: layer(x),
        image,
        layer=lambda ops: ops.DeformConv2dPack(4, 2, 3, padding=1),
        composite=True,
    ),
    "ModulatedDeformConv2dPack": Deformable(
        lambda layer, x: layer(x),
        image,
        layer=lambda ops: ops.ModulatedDeformConv2dPack(4, 2, 3, 2, 1),
        composite=True,
    ),
}
