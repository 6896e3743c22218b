"""Searches of point clouds, and the features of the points that they find.

A batch of clouds is (B, N, 3). Clouds of different sizes are stacked: (N, 3) holds them in turn,
and counts (B), int32 or int64, give their sizes.
"""

from .farthest import *  # noqa: F403
from .features import *  # noqa: F403
from .index import *  # noqa: F403
from .searches import *  # noqa: F403
