"""test_sparse_graphs.py puts every module of strida.torch.spconv through the graphs."""

import math
from functools import partial

import strida.torch.spconv as spconv
import torch

from ._case import Case, constant, variable

GRID = [4, 6, 8]


def draw_sites(s):
    """Distinct ones in two scans. A few are drawn from the first lines, where they are close."""
    places = torch.randperm(min(4 * s.n, 2 * math.prod(GRID)))[: s.n]
    return torch.stack(torch.unravel_index(places, (2, *GRID)), 1).int()


features = variable(lambda s: torch.randn(s.n, 2))
sites = constant(draw_sites)
cells = constant(lambda s: torch.randn(2, s.k, 4, 5, 2) * (torch.rand(2, s.k, 4, 5, 1) < 0.3))

Sparse = partial(Case, waits=True)


def densely(layer, features, sites):
    return layer(spconv.SparseConvTensor(features, sites, GRID, 2)).dense()


def twice(_, features, sites):
    a, b = (spconv.SparseConvTensor(features, x, GRID, 2) for x in (sites, sites.clone()))
    return (a + b).features


CASES = {
    "sparse_add": Sparse(
        lambda _, x, sites: (
            spconv.functional.sparse_add(
                *(spconv.SparseConvTensor(x, at, GRID, 2) for at in (sites, sites // 2))
            ).features
        ),
        features,
        sites,
        in_numpy=False,
    ),
    "sparse_max_pool3d_coo": Sparse(
        lambda ops, x, sites: ops.sparse_max_pool3d_coo(
            sites.swapaxes(0, 1), x, (2, *GRID), 3, 2, 1
        ),
        features,
        sites,
        derivatives=1,
    ),
    # test_sparse_graphs.py shows which graphs take COO tensors.
    "sparse_max_pool3d": Sparse(
        lambda ops, x: ops.sparse_max_pool3d(x.to_sparse(4), 2).to_dense(),
        cells,
        in_graphs=False,
        in_numpy=False,
    ),
    "MaxPool3D": Sparse(
        lambda pool, x: pool(x.to_sparse(4)).to_dense(),
        cells,
        layer=lambda ops: ops.MaxPool3D(2),
        in_graphs=False,
    ),
    "sparse_convolutions": Sparse(
        lambda layers, *given: layers(spconv.SparseConvTensor(*given, GRID, 2)).features,
        features,
        sites,
        layer=lambda _: spconv.SparseSequential(
            spconv.SubMConv3d(2, 20, 3),
            spconv.SparseConv3d(20, 8, 2, 2, groups=4, indice_key=1),
            spconv.SparseInverseConv3d(8, 2, 2, 1),
        ),
        vmaps=False,
    ),
    "SparseMaxPool3d": Sparse(
        densely, features, sites, layer=lambda _: spconv.SparseMaxPool3d(2), derivatives=1
    ),
    "SparseAvgPool3d": Sparse(densely, features, sites, layer=lambda _: spconv.SparseAvgPool3d(2)),
    "sparse_sum": Sparse(twice, constant(features.draw), sites, in_numpy=False),
}
