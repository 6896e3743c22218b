"""Reductions by group: of an index, of offsets, of voxels, and of a bird's-eye view's cells."""

from .bev import *  # noqa: F403
from .by_index import *  # noqa: F403
from .by_runs import *  # noqa: F403
from .statistics import *  # noqa: F403
from .voxels import *  # noqa: F403
