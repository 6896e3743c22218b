from functools import partial

import torch

from ._case import Case, constant, option, variable

BOUNDS = [0.0, 0.0, 0.0, 1.0, 1.0, 1.0]
CUBES = [0.25, 0.25, 0.5], BOUNDS


def draw_full_index(s):
    """A graph's example has an expanded one, which must not be taken for the rule."""
    shape = s.n, s.k, s.k + 1
    return torch.randint(s.k + 2, (s.n, 1, 1) if s.k == 2 else shape).expand(shape)


def draw_cells(s):
    """Many are shared, some are outside, and a graph's example has only small ones."""
    cells = torch.randint(3, (s.n, 4)) * (s.k - 1) ** 2
    cells[3::5, 1] = -1
    return cells


rows = variable(lambda s: torch.randn(s.n, s.k, s.k + 1))
by_group = variable(lambda s: torch.randn(s.k + 2, s.k, 2))
start = constant(lambda s: torch.rand(9, s.k, s.k + 1))
stamps = constant(lambda s: -torch.randint(2**62, (s.n,)))
index = constant(lambda s: torch.randint(s.k + 2, (s.n,)))
sorted_index = constant(lambda s: index.draw(s).sort().values)
full_index = constant(draw_full_index)
offsets = constant(lambda s: torch.randint(s.n + 1, (s.k, s.k + 2)).sort().values)
cells = constant(draw_cells)
count = option(lambda s: torch.tensor(s.k + 2))

depth = variable(lambda s: torch.rand(1, 1, s.k, 2, 3))
pixels = variable(lambda s: torch.rand(1, 1, 2, 3, s.k + 1))

scan = variable(lambda s: torch.rand(s.n, 4) ** 3)
most = option(lambda s: torch.tensor(s.k))
voxel_size = option(lambda s: torch.full((3,), 0.9 / s.k))

Waiting = partial(Case, waits=True)
Statistic = partial(Case, derivatives=1, peer="torch_scatter")


def with_computed_counts(ops, x, stamps, index, full, cells, depth, pixels, count):
    return [
        ops.scatter_add(x, full[:, :, 0], 0, dim_size=count),
        ops.scatter_mean(stamps, index, dim_size=count),
        ops.bev_pool(x[:, 0], abs(cells) % count, count, count, count + 1, x.shape[1] + 2),
        ops.bev_pool_v2(depth, pixels, index, index % 6, index, (1, 1, 2, count, pixels.shape[4])),
    ]


def with_computed_voxels(ops, points, size, most):
    return [
        ops.voxelization(points, size, BOUNDS, most, most + 2),
        ops.voxelization(points, [size[0], 0.5, 0.3], BOUNDS, -1),
        ops.voxel_mean(points, *CUBES, max_voxels=points.shape[0] // 2, sorted=True),
    ]


def by_every_name(ops, x, index, offsets):
    """Those that no other case calls."""
    return [
        ops.segment_sum_coo(x, index),
        ops.segment_add_coo(x, index),
        ops.segment_mean_coo(x, index),
        ops.segment_min_coo(x, index),
        ops.segment_sum_csr(x, offsets[0]),
        ops.segment_add_csr(x, offsets[0]),
        ops.segment_mean_csr(x, offsets[0]),
        ops.segment_min_csr(x, offsets[0]),
    ]


def by_stored_records(_, x, index):
    lists = torch.ops.strida.segments(index, 9)
    extremes = torch.ops.strida.segment_extreme(x[:, 0], *lists, True)
    return extremes, torch.ops.strida.segment_position(x[:, 0], *lists, True)


CASES = {
    "scatter_mean": Case(
        lambda ops, *given: ops.scatter_mean(*given, 0, dim_size=9),
        rows,
        index,
        peer="torch_scatter",
    ),
    "scatter_max": Case(
        lambda ops, *given: ops.scatter_max(*given, 0, dim_size=9),
        rows,
        index,
        peer="torch_scatter",
    ),
    "scatter_sum": Waiting(
        lambda ops, *given: ops.scatter_sum(*given, 0, dim_size=9),
        rows,
        full_index,
        peer="torch_scatter",
    ),
    "scatter_max_across": Waiting(
        lambda ops, x, index: ops.scatter_max(x, index, 1, dim_size=x.shape[1] + 2),
        rows,
        full_index,
    ),
    "scatter_min": Waiting(
        lambda ops, x, index: ops.scatter_min(x, index[:, :1], -1), rows, full_index
    ),
    "scatter_mul": Waiting(
        lambda ops, x, index, count: ops.scatter_mul(1 + x / 64, index, 0, dim_size=count),
        rows,
        full_index,
        count,
        composite=True,
    ),
    "scatter": Waiting(
        lambda ops, x, index: ops.scatter(x.swapaxes(0, 1), index, 1, reduce="max"),
        rows,
        index,
        derivatives=1,
    ),
    "scatter_mean_into": Waiting(
        lambda ops, x, index, start: ops.scatter_mean(x, index, 0, 1 * start),
        rows,
        full_index,
        start,
        vmaps=False,
    ),
    "scatter_max_into": Waiting(
        lambda ops, x, index, start: ops.scatter_max(x, index, 0, 1 * start),
        rows,
        index,
        start,
        vmaps=False,
    ),
    "scatter_min_of_integers": Waiting(
        lambda ops, x, index: ops.scatter_min(x, index),
        constant(lambda s: torch.randint(-(2**31), 2**31, (s.n,), dtype=torch.int32)),
        index,
    ),
    "segment_records": Case(by_stored_records, rows, index, derivatives=1, in_numpy=False),
    "segment_csr": Waiting(
        lambda ops, x, offsets: ops.segment_csr(x, offsets[0], reduce="mean"), rows, offsets
    ),
    "segment_csr_of_lines": Waiting(
        lambda ops, x, offsets: ops.segment_csr(x.swapaxes(0, 1), offsets, reduce="max"),
        rows,
        offsets,
        derivatives=1,
    ),
    "segment_csr_of_integers": Waiting(
        lambda ops, x, offsets: ops.segment_csr(x, offsets[1], reduce="mean"), stamps, offsets
    ),
    "segment_max_csr": Waiting(
        lambda ops, x, offsets: ops.segment_max_csr(x.swapaxes(0, 1), offsets), rows, offsets
    ),
    "segment_coo": Case(
        lambda ops, *given: ops.segment_coo(*given, dim_size=9, reduce="mean"),
        rows,
        sorted_index,
        peer="torch_scatter",
    ),
    "segment_max_coo": Case(
        lambda ops, *given: ops.segment_max_coo(*given, dim_size=9),
        rows,
        sorted_index,
        peer="torch_scatter",
    ),
    "named_segments": Waiting(by_every_name, stamps, sorted_index, offsets),
    "gather_coo": Case(
        lambda ops, *given: ops.gather_coo(*given), by_group, sorted_index, peer="torch_scatter"
    ),
    "gather_csr": Waiting(
        lambda ops, x, offsets: ops.gather_csr(x[1:].swapaxes(0, 1), offsets), by_group, offsets
    ),
    "scatter_softmax": Statistic(
        lambda ops, *given: ops.scatter_softmax(*given, 0, dim_size=9), rows, index
    ),
    "scatter_log_softmax": Statistic(
        lambda ops, *given: ops.scatter_log_softmax(*given, 0), rows, full_index, waits=True
    ),
    "scatter_logsumexp": Statistic(
        lambda ops, *given: ops.scatter_logsumexp(*given, 0, dim_size=9), rows, index, peer=None
    ),
    "scatter_std": Statistic(
        lambda ops, *given: ops.scatter_std(*given, 0, dim_size=9), rows, index, peer=None
    ),
    "ingroup_inds": Waiting(lambda ops, index: ops.ingroup_inds(index), index),
    "grid_cluster": Waiting(
        lambda ops, x, size: [
            ops.grid_cluster(x[:, :3], size),
            ops.grid_cluster(x[:, 0], [0.25], [0.0], [1.0]),
        ],
        scan,
        voxel_size,
    ),
    "dynamic_scatter_with_id": Waiting(
        lambda ops, x, cells: ops.dynamic_scatter_with_id(x[:, 0], cells, "sum"), rows, cells
    ),
    "dynamic_scatter": Waiting(
        lambda ops, x, cells: ops.dynamic_scatter(x[:, 0], cells, "max"),
        rows,
        cells,
        derivatives=1,
    ),
    "DynamicScatter": Waiting(
        lambda layer, x, cells: layer(x[:, 0], cells[:, 1:].int()),
        rows,
        cells,
        layer=lambda ops: ops.DynamicScatter(*CUBES, True),
    ),
    "bev_pool": Case(
        lambda ops, x, cells: ops.bev_pool(x[:, 0], abs(cells) % 2, 2, 2, 2, 2), rows, cells
    ),
    "bev_pool_v2": Case(
        lambda ops, depth, pixels, index: ops.bev_pool_v2(
            depth, pixels, index, index % 6, index // 2, (1, 1, 2, 3, pixels.shape[4])
        ),
        depth,
        pixels,
        index,
        halves="widened",
        vmaps=False,
    ),
    "segments_with_computed_counts": Case(
        with_computed_counts, rows, stamps, index, full_index, cells, depth, pixels, count
    ),
    "voxelization": Waiting(lambda ops, x: ops.voxelization(x, *CUBES, 2, 20), scan, vmaps=False),
    "dynamic_voxelization": Case(
        lambda ops, x: ops.voxelization(x, *CUBES, -1, -1), constant(scan.draw), peer="mmcv.ops"
    ),
    "voxel_mean": Waiting(lambda ops, x: ops.voxel_mean(x, *CUBES), scan, vmaps=False),
    "voxels_with_computed_options": Waiting(with_computed_voxels, scan, voxel_size, most),
}
