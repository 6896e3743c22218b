"""Pooling in 3-D boxes gives what plain loops over the boxes give."""

import formulas
import pytest
import strida.torch as ops
import torch
from comparing import assert_same


def scene():
    """The last box is far from every point."""
    boxes = formulas.solid_boxes(9, 2).double()
    boxes[-1, 0] = 99
    return boxes, 2 * torch.randn(3000, 3, dtype=torch.float64)


def places_in(box, points, z_at_centre):
    """Each point's place along the box's own axes, from 0 to 1 if it is inside."""
    x, y, z = (points - box[:3]).unbind(1)
    cos, sin = box[6].cos(), box[6].sin()
    local = torch.stack([x * cos + y * sin, y * cos - x * sin, z], 1)
    return local / box[3:6] + torch.tensor([0.5, 0.5, 0.5 * z_at_centre])


def rows_in(places):
    return ((places > 0) & (places < 1)).all(1).nonzero()[:, 0].tolist()


@pytest.mark.parametrize("mode", ["max", "avg"])
@pytest.mark.parametrize("z_at_centre", [False, True])
def test_roiaware_pool3d(device, mode, z_at_centre):
    (boxes, points), size = scene(), (2, 3, 4)

    def expected(features):
        out = features.new_zeros(len(boxes), *size, 5)
        for box, grid in zip(boxes, range(len(boxes)), strict=True):
            places, cells = places_in(box, points, z_at_centre), {}
            for row in rows_in(places):
                cell = (places[row] * torch.tensor(size)).int().tolist()
                cells.setdefault((grid, *cell), []).append(row)
            for cell, rows in cells.items():
                out[cell] = (
                    features[rows[:3]].amax(0) if mode == "max" else features[rows[:3]].mean(0)
                )
        assert out[0].any()
        return out

    def ours(features):
        where = boxes.to(device), points.to(device)
        return ops.roiaware_pool3d(*where, features, size, 4, mode, z_at_centre)

    assert_same(ours, expected, [torch.randn(3000, 5, dtype=torch.float64)], device, atol=1e-12)


def test_roipoint_pool3d(device):
    (boxes, points), features = scene(), torch.randn(3000, 2, dtype=torch.float64)
    clouds = [x.view(2, 1500, -1) for x in (points, features)]
    pooled, empty = ops.RoIPointPool3d(30)(
        *(x.to(device) for x in (*clouds, boxes.expand(2, 9, 7)))
    )
    assert empty.dtype == torch.int32 and empty[:, -1].all() and not empty.all()
    for scan, rows in enumerate(torch.cat(clouds, 2)):
        for box, got, flag in zip(boxes, pooled[scan].cpu(), empty[scan], strict=True):
            inside = rows_in(places_in(box, rows[:, :3], False))
            assert flag == (not inside)
            assert got.equal(rows[(30 * inside)[:30]]) if inside else not got.any()


def test_shared_areas_give_the_overlap_of_footprints(device):
    first, second = (formulas.solid_boxes(40, 3).double().to(device) for _ in range(2))
    shared = ops.boxes_overlap_bev(first, second)
    areas = first[:, 3, None] * first[:, 4, None] + second[:, 3] * second[:, 4]
    assert shared.any()
    torch.testing.assert_close(shared / (areas - shared), ops.bev_iou(first, second))
    torch.testing.assert_close(ops.boxes_overlap_bev(first, second, True), shared.diagonal())
