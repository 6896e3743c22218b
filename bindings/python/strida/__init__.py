"""Vision and LiDAR tensor operators. Import `strida.torch` or `strida.numpy`."""

from ._version import version as __version__

__all__ = ["__version__"]
