from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _arguments
from .._arguments import Sizes
from ._native import call, operator


def _traced_map(sites: Tensor, *_: object) -> list[Tensor]:
    tracer = torch.library.get_ctx()
    outputs, pairs = tracer.new_dynamic_size(), tracer.new_dynamic_size()
    lengths = outputs + 1, pairs, sites.shape[0] + 1, pairs
    links = [sites.new_empty(length, dtype=torch.int32) for length in lengths]
    return [sites.new_empty(outputs, 4, dtype=torch.int64), *links]


@operator("pool_map", _traced_map)
def _pool_map(
    sites: Tensor,
    grid: list[int],
    kernel: list[int],
    stride: list[int],
    padding: list[int],
    dilation: list[int],
) -> list[Tensor]:
    """The pooled sites (M, 4), and the map's arrays, which forward and backward both use."""
    return call("pool_map", sites.device, sites, grid, kernel, stride, padding, dilation)


def _new_pooled(values: Tensor, links: list[Tensor]) -> Tensor:
    return values.new_empty(links[0].shape[0] - 1, values.shape[1])


@operator("sparse_max_pool3d", _new_pooled)
def _pool(values: Tensor, links: list[Tensor]) -> Tensor:
    out = _new_pooled(values, links)
    call("sparse_max_pool3d", out.device, out, values, links)
    return out


def _new_gradient(d_out: Tensor, values: Tensor, links: list[Tensor]) -> Tensor:
    return values.new_empty(values.shape)


@operator("sparse_max_pool3d_backward", _new_gradient)
def _pool_backward(d_out: Tensor, values: Tensor, links: list[Tensor]) -> Tensor:
    d_values = _new_gradient(d_out, values, links)
    call("sparse_max_pool3d_backward", d_out.device, d_values, d_out, values, links)
    return d_values


def _save(ctx: Any, inputs: tuple[Tensor, list[Tensor]], output: Tensor) -> None:
    ctx.save_for_backward(inputs[0], *inputs[1])


def _gradients(ctx: Any, d_out: Tensor) -> tuple[Tensor, list[None]]:
    values, *links = ctx.saved_tensors
    return _pool_backward(d_out, values, links), [None] * len(links)


_pool.register_autograd(_gradients, setup_context=_save)


def sparse_max_pool3d_coo(
    indices: Tensor,
    values: Tensor,
    shape: Sequence[int],
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
) -> tuple[Tensor, Tensor]:
    """Pools `values` (nnz, C) at distinct `indices` (4, nnz) on a grid of `shape` (N, D, H, W).

    Returns the pooled indices, sorted, and their values.
    """
    _arguments.check_rank("sparse_max_pool3d", "indices", indices.shape, 2)
    _arguments.check_rank("sparse_max_pool3d", "values", values.shape, 2)
    grid = _arguments.sizes("sparse_max_pool3d", "shape", shape, 4, least=0)
    window = _arguments.window(kernel_size, stride, padding, dilation)
    sites, *links = _pool_map(indices.t(), grid, *window)
    return sites.t(), _pool(values, links)


def sparse_max_pool3d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    dilation: Sizes = 1,
) -> Tensor:
    """Pools a sparse COO tensor (N, D, H, W, C) with dense channels: `dense.to_sparse(4)`."""
    if not x.is_sparse or (x.sparse_dim(), x.dense_dim()) != (4, 1):
        got = f"{x.layout} with {x.sparse_dim()} sparse and {x.dense_dim()} dense axes"
        raise ValueError(
            f"strida::sparse_max_pool3d: x: expected COO with 4 sparse axes and 1 dense, got {got}"
        )
    x = x.coalesce()
    window = _arguments.window(kernel_size, stride, padding, dilation)
    indices, values = sparse_max_pool3d_coo(x.indices(), x.values(), x.shape[:4], *window)
    shape = *_arguments.pooled_grid(x.shape[:4], *window), x.shape[4]
    # PyTorch's sparse kernels assume contiguous indices.
    return torch.sparse_coo_tensor(
        indices.contiguous(), values, shape, is_coalesced=True, check_invariants=False
    )


class MaxPool3D(torch.nn.Module):
    """Paddle's `paddle.sparse.nn.MaxPool3D`."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        data_format: str = "NDHWC",
    ) -> None:
        super().__init__()
        if data_format != "NDHWC":
            raise ValueError(f"strida::MaxPool3D: data_format: expected NDHWC, got {data_format!r}")
        self.window = _arguments.window(kernel_size, stride, padding, 1)

    def forward(self, x: Tensor) -> Tensor:
        return sparse_max_pool3d(x, *self.window)
