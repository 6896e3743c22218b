"""OpenPCDet's seven compiled modules, and the file of its version, which its build writes."""

from . import _boxes, _groups, _points

MODULES = {
    **_boxes.MODULES,
    **_groups.MODULES,
    **_points.MODULES,
    "pcdet.version": {"__version__": "0.6.0"},
}
