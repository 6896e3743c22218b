"""The scratch memory that calls keep."""

from .._framework import TRACED_BY_FX
from .._records import cpu

__all__ = ["release_workspace"]

TRACED_BY_FX.add("release_workspace")


def release_workspace() -> None:
    """Frees the scratch memory that CPU calls, from any thread, have kept for later ones.

    It takes no arguments and returns nothing. Later calls allocate their memory again.

    Example:
        >>> import torch
        >>> import strida.torch as ops
        >>> small = ops.interpolate(torch.ones((1, 3, 512, 512)), 64, mode="area")
        >>> ops.release_workspace()
    """
    cpu.release_workspace()
