from functools import partial

import torch

from ._case import Case, constant, option, variable

image = variable(lambda s: torch.rand(s.k, s.c, s.k + 3, 2 * s.k + 3))
volume = variable(lambda s: torch.rand(1, s.c, s.k + 1, s.k, s.k))
picture = constant(lambda s: torch.randint(256, (1, 3, s.k + 3, s.k + 4), dtype=torch.uint8))
size = option(lambda s: torch.tensor([s.k + 4, 4 * (s.k - 3) ** 2 + 1]))
scale = option(lambda s: torch.tensor([3 / s.k, 0.7 * s.k - 0.1]))

AsInPyTorch = partial(Case, peer="torch.nn.functional")

CASES = {
    # opcheck takes the first, which needs a size: scales in a traced tensor cannot give one.
    "nearest": AsInPyTorch(lambda ops, x: ops.interpolate(x, (x.shape[3], 5)), image),
    "interpolate": AsInPyTorch(
        lambda ops, x: ops.interpolate(x, None, (0.7, 2), "bilinear"), image
    ),
    "antialiased": AsInPyTorch(
        lambda ops, x: ops.interpolate(x, None, (0.5, 0.8), "bilinear", antialias=True), image
    ),
    "line": AsInPyTorch(lambda ops, x: ops.interpolate(x[:, 0], 5, mode="linear"), image),
    "area": AsInPyTorch(lambda ops, x: ops.interpolate(x, (2, 1, 3), mode="area"), volume),
    "trilinear": AsInPyTorch(
        lambda ops, x: ops.interpolate(x, (2, 3, 4), mode="trilinear"), volume
    ),
    "bicubic": Case(lambda ops, x: ops.upsample_bicubic2d(x, x.shape[:1:-1]), image),
    "bicubic_bytes": Case(lambda ops, x: ops.interpolate(x, 9, None, "bicubic"), picture),
    "interpolate_to_a_size": Case(
        lambda ops, x, size: [
            ops.interpolate(x, size, mode="bicubic"),
            ops.interpolate(x, size[1], mode="area"),
            ops.interpolate(x, (size[0], 2 * x.shape[2]), mode="bilinear", antialias=True),
        ],
        image,
        size,
    ),
    "interpolate_by_a_scale": Case(
        lambda ops, x, size, scale: [
            ops.interpolate(x, scale_factor=scale[0], mode="bilinear"),
            ops.interpolate(x, scale_factor=scale, recompute_scale_factor=True),
            ops.interpolate(x, scale_factor=(x.shape[3] / 8, 0.7), mode="bicubic"),
            ops.upsample_bicubic2d(x, size, False, scale[1], x.shape[3] / 8),
        ],
        image,
        size,
        scale,
    ),
}
