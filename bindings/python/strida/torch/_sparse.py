import torch
from torch import Tensor

from .. import _options
from .._ops.sparse import max_pooled, pool_window
from .._options import Sizes
from ._dispatcher._dispatch import LIBRARY
from ._dispatcher._shortcut import shortcut
from ._frontend import fx_leaf
from ._private import hidden_from_dynamo

pool_maxima = shortcut("pool_maxima")

_FORMATS = ("NDHWC",)  # Dense channels come last, so Paddle has no other either.


def _coo_tensor(indices: Tensor, values: Tensor, grid: Tensor) -> Tensor:
    # PyTorch's sparse kernels assume contiguous indices.
    return torch.sparse_coo_tensor(
        indices.contiguous(),
        values,
        (*grid.tolist(), values.shape[1]),
        is_coalesced=True,
        check_invariants=False,
    )


# An operator, since `jit.trace` takes the size that `sparse_coo_tensor` is given for a constant.
LIBRARY.define("coo_tensor(Tensor indices, Tensor values, Tensor grid) -> Tensor")
LIBRARY.impl("coo_tensor", _coo_tensor, "CompositeImplicitAutograd")


@fx_leaf
@hidden_from_dynamo  # It has no sparse tensors, and fails on their views.
def sparse_max_pool3d(
    x: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    data_format: str = "NDHWC",
) -> Tensor:
    """Takes the maximum over each window of a sparse COO tensor, as Paddle's `max_pool3d` does.

    `x` is (N, D, H, W, C) with dense channels, as `dense.to_sparse(4)` gives it. `kernel_size`,
    `stride`, `padding` and `dilation` are each one number or three, and the stride defaults to the
    kernel's. `padding` may also be "same" or "valid". `ceil_mode` rounds the pooled lengths up, and
    `data_format` must be "NDHWC". The result is a coalesced COO tensor, with a site wherever a
    window holds one.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> x = torch.tensor([1.0, 3, 0, 0, 0, -2]).reshape(1, 1, 1, 6, 1).to_sparse(4)
        >>> pooled = ops.sparse_max_pool3d(x, (1, 1, 2))
        >>> pooled.to_dense().flatten().tolist()  # The zero beside -2 is not stored, so it loses.
        [3.0, 0.0, -2.0]
    """
    _options.choice("sparse_max_pool3d", "data_format", data_format, _FORMATS)
    if not x.is_sparse or (x.sparse_dim(), x.dense_dim()) != (4, 1):
        got = f"{x.layout} with {x.sparse_dim()} sparse and {x.dense_dim()} dense axes"
        _options.fail("sparse_max_pool3d", "x", "COO with 4 sparse axes and 1 dense", got)
    if torch.compiler.is_exporting():
        raise NotImplementedError(
            "strida::sparse_max_pool3d: an exported graph cannot hold a sparse tensor whose size "
            "it computes. Give sparse_max_pool3d_coo the indices and the values."
        )
    x = x.coalesce()
    window = pool_window(kernel_size, stride, padding, dilation, ceil_mode)
    return torch.ops.strida.coo_tensor(*max_pooled(x.indices(), x.values(), x.shape[:4], window))


class MaxPool3D(torch.nn.Module):
    """Takes the maximum over each window of a sparse COO tensor, as Paddle's module does.

    It takes the place of `paddle.sparse.nn.MaxPool3D`. Its arguments are those of
    `sparse_max_pool3d`.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> x = torch.tensor([1.0, 3, 0, 0, 0, -2]).reshape(1, 1, 1, 6, 1).to_sparse(4)
        >>> ops.MaxPool3D((1, 1, 2))(x).values().tolist()
        [[3.0], [-2.0]]
    """

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes | str = 0,
        data_format: str = "NDHWC",
        ceil_mode: bool = False,
    ) -> None:
        super().__init__()
        _options.choice("MaxPool3D", "data_format", data_format, _FORMATS)
        self.window = kernel_size, stride, padding, 1, ceil_mode
        pool_window(*self.window)  # A mistake shows here, and not at the first call.

    def forward(self, x: Tensor) -> Tensor:
        """Pools a sparse COO tensor `x` (N, D, H, W, C), and returns another."""
        return sparse_max_pool3d(x, *self.window)
