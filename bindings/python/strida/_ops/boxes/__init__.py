"""Overlaps, suppression and coding of boxes, in a plane and in space."""

from .coder import *  # noqa: F403
from .contents import *  # noqa: F403
from .overlaps import *  # noqa: F403
from .suppression import *  # noqa: F403
