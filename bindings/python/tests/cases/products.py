from functools import partial

import torch

from ._case import Case, option, variable

image = variable(lambda s: torch.rand(s.k, 4, s.k + 1, s.k + 2))
offset = variable(lambda s: 4 * torch.rand(s.k, 8, s.k, s.k + 1) - 2)
mask = variable(lambda s: torch.rand(s.k, 4, s.k, s.k + 1))
weight = variable(lambda s: torch.randn(2 * s.c, 4, 2, 2))
bias = variable(lambda s: torch.randn(2 * s.c))

Deformable = partial(Case, derivatives=1, vmaps=False)

CASES = {
    "matmul": Case(
        lambda ops, a, b: ops.matmul(a, b),
        variable(lambda s: torch.rand(s.k, s.n, 5 * s.k - 7)),
        variable(lambda s: torch.rand(5 * s.k - 7, s.k + 3)),
        peer="torch",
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
