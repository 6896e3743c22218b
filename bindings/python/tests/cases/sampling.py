import torch

from ._case import Case, constant, option, variable

LEVELS = [(2, 2), (1, 2)]

image = variable(lambda s: torch.rand(s.k, 2 * s.c, s.k + 2, 2 * s.k + 1))
grid = variable(lambda s: 3 * torch.rand(s.k, s.n, 2, 2) - 1.5)
volume = variable(lambda s: torch.rand(1, 2 * s.c, s.k, s.k + 1, s.k))
lattice = variable(lambda s: 2 * torch.rand(1, 1, s.n, 2, 3) - 1)
theta = variable(lambda s: torch.randn(s.k, 2, 3))
size = option(lambda s: torch.tensor([s.k, 1, s.k + 4, 4 * (s.k - 3) ** 2 + 1]))

value = variable(lambda s: torch.rand(1, 6, 2, 2 * s.c))
pixels = variable(lambda s: torch.rand(1, s.k * (s.k + 1) + 2, 2, 2))
levels = option(lambda s: torch.tensor([[s.k, s.k + 1], [1, 2]]))
locations = variable(lambda s: torch.rand(1, s.n, 2, 2, s.c, 2))
weights = variable(lambda s: torch.rand(1, s.n, 2, 2, s.c))


def warp(ops, x, theta):
    count, _, rows, cols = x.shape
    grid = ops.affine_grid(theta, (count, 1, cols, rows - 2), True)
    return ops.grid_sample(x, grid, "bilinear", "reflection", False)


CASES = {
    "grid_sample": Case(
        lambda ops, x, grid: ops.grid_sample(x, grid, align_corners=False),
        image,
        grid,
        peer="torch.nn.functional",
    ),
    "cubic_grid": Case(
        lambda ops, x, grid: ops.grid_sample(x, grid, "bicubic", "reflection", False),
        image,
        grid,
        peer="torch.nn.functional",
    ),
    "volume": Case(
        lambda ops, x, grid: ops.grid_sample(x, grid, align_corners=False),
        volume,
        lattice,
        peer="torch.nn.functional",
    ),
    "affine_grid": Case(
        lambda ops, theta: ops.affine_grid(theta, (theta.shape[0], 1, 2, 3), False),
        theta,
        peer="torch.nn.functional",
    ),
    "affine_grid_of_a_size": Case(
        lambda ops, x, theta, size: [
            ops.grid_sample(x, ops.affine_grid(theta, size)),
            ops.affine_grid(theta, (x.shape[0], 1, size[3], x.shape[3])),
        ],
        image,
        theta,
        size,
        composite=True,
    ),
    "warp": Case(warp, image, constant(theta.draw), peer="torch.nn.functional", composite=True),
    "attention": Case(
        lambda ops, value, *points: ops.multi_scale_deformable_attn(value, LEVELS, *points),
        value,
        locations,
        weights,
    ),
    "uneven_attention": Case(
        lambda ops, value, *points: ops.multi_scale_deformable_attn(value, LEVELS, *points, [2, 1]),
        value,
        variable(lambda s: torch.rand(1, s.n, 2, 3, 2)),
        variable(lambda s: torch.rand(1, s.n, 2, 3)),
    ),
    "attention_of_levels": Case(
        lambda ops, *given: ops.multi_scale_deformable_attn(*given),
        pixels,
        levels,
        locations,
        weights,
    ),
}
