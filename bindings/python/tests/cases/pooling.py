import torch

from ._case import Case, variable

image = variable(lambda s: torch.rand(s.k, 2 * s.c, 2 * s.k + 1, 2 * s.k + 2))

CASES = {
    "avg_pool2d": Case(
        lambda ops, x: [
            ops.avg_pool2d(x, (2, 3), 2, 1, ceil_mode=True, count_include_pad=False),
            ops.avg_pool2d(x, 3, (1, 2), (1, 0), ceil_mode=True),
            ops.avg_pool2d(x, 3, 2, 1, divisor_override=5),
            ops.avg_pool2d(x[0], 2),
        ],
        image,
        peer="torch.nn.functional",
    ),
    # Python has only its record.
    "max_pool2d": Case(
        lambda _, x: torch.ops.strida.max_pool2d(x, [3, 3], [1, 2], [1, 0]),
        image,
        peer=lambda x: torch.nn.functional.max_pool2d(x, 3, (1, 2), (1, 0)),
        derivatives=1,
        halves="refused",
        in_numpy=False,
    ),
}
