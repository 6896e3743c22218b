"""Overlaps, suppression and 3-D boxes. OpenPCDet's z is a box's centre, and mmcv's its bottom."""

import math

import pytest
import strida.torch as ops
import torch
from entries import both_passes, covers, filling, ints, only_backward, unset
from torch.testing import assert_close


def slabs():
    """Footprints of 4 by 2. The second is turned across the first, and the third is 3 along it."""
    places = [(0, 0), (0, math.pi / 2), (3, 0)]
    return torch.tensor([[x, 0, 0, 4, 2, 2, heading] for x, heading in places])


def shared_areas():
    return torch.tensor([[8.0, 4, 2], [4, 8, 0], [2, 0, 8]])


def points_and_box():
    """Under the centre, above it, 0.005 outside a side, and 0.02 outside."""
    return torch.tensor([[0, 0, -0.5], [0, 0, 1.5], [2.005, 0, 0.5], [2.02, 0, 0.5]]), slabs()[:1]


def check_roiaware(forward, backward, mode, at_centre):
    rois = torch.cat([torch.rand(3, 3), 2 + torch.rand(3, 3), torch.rand(3, 1)], 1)
    points, features = 4 * torch.rand(300, 3) - 1.5, torch.randn(300, 5)
    options = (2, 3, 1), 4, ("max", "avg")[mode], at_centre
    out, d_out, d_in = both_passes(
        lambda x: ops.roiaware_pool3d(rois, points, x, *options), features
    )
    argmax, members = unset(out, torch.int32), unset(out[..., :4], torch.int32)
    with filling(out, d_in) as (pooled, grad_in):
        forward(rois, points, features, argmax, members, pooled, mode)
        features.zero_()  # Upstream does not save them, so a model may edit them in place.
        with only_backward():
            backward(members.clone(), argmax.clone(), d_out, grad_in, mode)


def check_roipoint(forward, inside):
    (points, box), features = points_and_box(), torch.rand(4, 2)
    boxes, row = torch.cat([box, box + 50 * torch.eye(7)[:1]]), torch.cat([points, features], 1)
    expected = torch.stack([row[inside].expand(2, 5), torch.zeros(2, 5)])
    with filling(expected[None], ints([[0, 1]])) as outs:
        forward(points[None], boxes[None], features[None], *outs)


@covers(
    "iou3d_nms_cuda",
    """boxes_aligned_iou_bev_cpu boxes_aligned_overlap_bev_gpu boxes_iou_bev_cpu boxes_iou_bev_gpu
    boxes_overlap_bev_gpu paired_boxes_overlap_bev_gpu nms_gpu nms_normal_gpu""",
)
def test_openpcdet_overlaps(ext, device):
    boxes, areas = slabs(), shared_areas()
    ious, first = areas / (16 - areas), boxes[:1].repeat(3, 1)
    for entry, others, expected in (
        (ext.boxes_overlap_bev_gpu, boxes[:2], areas[:, :2]),
        (ext.boxes_iou_bev_gpu, boxes[:2], ious[:, :2]),
        (ext.boxes_iou_bev_cpu, boxes[:2], ious[:, :2]),
        (ext.boxes_aligned_overlap_bev_gpu, first, areas[:, :1]),
        (ext.paired_boxes_overlap_bev_gpu, first, areas[:, :1]),
        (ext.boxes_aligned_iou_bev_cpu, first, ious[:, :1]),
    ):
        with filling(expected) as out:
            entry(boxes, others, out)
    keep = torch.empty(3, dtype=torch.int64, device="cpu")
    assert keep[: ext.nms_gpu(boxes, keep, 0.5)].tolist() == [0, 1, 2]
    assert keep[: ext.nms_gpu(boxes, keep, 0.1)].tolist() == [0]
    assert keep[: ext.nms_normal_gpu(boxes, keep, 0.5)].tolist() == [0, 2]
    assert ext.nms_gpu(boxes[:0], keep[:0], 0.5) == 0


@covers("roiaware_pool3d_cuda", "backward forward points_in_boxes_cpu points_in_boxes_gpu")
@pytest.mark.parametrize("mode", [0, 1])
def test_openpcdet_contents(ext, device, mode):
    points, box = points_and_box()
    with filling(ints([[1, 0, 1, 0]]), ints([[0, -1, -1, -1]])) as (by_box, first):
        ext.points_in_boxes_cpu(box, points, by_box)
        ext.points_in_boxes_gpu(box[None], points[None], first)
    with filling(ints([[0]])) as first:
        ext.points_in_boxes_gpu(box[None], torch.tensor([[[2.0, 1, 0]]]), first)
    check_roiaware(ext.forward, ext.backward, mode, at_centre=True)


@covers("roipoint_pool3d_cuda", "forward")
def test_openpcdet_roipoint(ext, device):
    check_roipoint(ext.forward, inside=0)


@covers(
    "mmcv._ext",
    """points_in_boxes_all_forward points_in_boxes_cpu_forward points_in_boxes_part_forward
    roiaware_pool3d_backward roiaware_pool3d_forward roipoint_pool3d_forward""",
)
@pytest.mark.parametrize("mode", [0, 1])
def test_mmcv_contents(ext, device, mode):
    (points, box), inside = points_and_box(), ints([[0, 1, 0, 0]])
    with filling(inside, inside[..., None], inside - 1) as (by_box, by_point, first):
        ext.points_in_boxes_cpu_forward(box, points, by_box)
        ext.points_in_boxes_all_forward(box[None], points[None], by_point)
        ext.points_in_boxes_part_forward(box[None], points[None], first)
    check_roiaware(ext.roiaware_pool3d_forward, ext.roiaware_pool3d_backward, mode, at_centre=False)
    check_roipoint(ext.roipoint_pool3d_forward, inside=1)


@covers(
    "mmcv._ext",
    """box_iou_rotated iou3d_boxes_overlap_bev_forward iou3d_nms3d_forward
    iou3d_nms3d_normal_forward nms_rotated""",
)
def test_mmcv_turned_boxes(ext, device):
    boxes, areas = slabs(), shared_areas()
    flat = boxes[:, [0, 1, 3, 4, 6]]
    with filling(areas, (areas / (16 - areas)).flatten(), areas[0] / 8) as (shared, ious, iofs):
        ext.iou3d_boxes_overlap_bev_forward(boxes, boxes, shared)
        ext.box_iou_rotated(flat, flat, ious, mode_flag=0, aligned=False)
        ext.box_iou_rotated(flat, flat[:1].repeat(3, 1), iofs, mode_flag=1, aligned=True)
    keep, count = torch.zeros(3).long(), torch.zeros(()).long()
    for entry, kept in (
        (ext.iou3d_nms3d_forward, [0, 1, 2]),
        (ext.iou3d_nms3d_normal_forward, [0, 2]),
    ):
        entry(boxes, keep, count, nms_overlap_thresh=0.5)
        assert keep[:count].tolist() == kept
    labels, scores = torch.arange(3), torch.tensor([0.5, 0.9, 0.1])
    labelled = torch.cat([flat, labels[:, None]], 1)
    assert ext.nms_rotated(labelled, scores, None, None, labels, 0.3, True).tolist() == [1, 2]
    assert ext.nms_rotated(flat, scores, None, None, 0.3, False).tolist() == [1, 2]  # as in 1.7


@covers("mmcv._ext", "bbox_overlaps nms softnms")
@pytest.mark.parametrize(("offset", "shared", "small", "large"), [(0, 1, 4, 9), (1, 4, 9, 16)])
def test_mmcv_upright_boxes(ext, device, offset, shared, small, large):
    boxes, scores = torch.tensor([[0.0, 0, 2, 2], [1, 1, 4, 4]]), torch.tensor([0.5, 0.9])
    iou = shared / (small + large - shared)
    for mode, aligned, expected in (
        (0, False, [[iou, 1], [1, iou]]),
        (0, True, [iou, iou]),
        (1, False, [[shared / small, 1], [1, shared / large]]),
        (1, True, [shared / small, shared / large]),
    ):
        with filling(torch.tensor(expected)) as out:
            ext.bbox_overlaps(boxes, boxes.flip(0), out, mode=mode, aligned=aligned, offset=offset)
    assert ext.nms(boxes, scores, iou_threshold=iou + 1e-3, offset=offset).tolist() == [1, 0]
    assert ext.nms(boxes, scores, iou_threshold=iou - 1e-3, offset=offset).tolist() == [1]
    decayed = torch.tensor([[1, 1, 4, 4, 0.9], [0, 0, 2, 2, 0.5 * (1 - iou)]])
    with filling(decayed) as dets:
        options = {"iou_threshold": 0.01, "sigma": 0.5, "min_score": 0.1, "method": 1}
        assert ext.softnms(boxes, scores, dets, offset=offset, **options).tolist() == [1, 0]


@covers("mmcv._ext", "diff_iou_rotated_sort_vertices_forward")
def test_mmcv_corners_in_order(ext, device):
    """Polygons of each size on a circle, and a square whose corners each come three times."""
    turns = [torch.arange(n) / max(n, 1) + 0.03 for n in range(9)] + [torch.arange(12) // 3 / 4]
    areas = [0, 0, 0, *(n * math.sin(math.tau / n) / 2 for n in range(3, 9)), 2]
    vertices, mask = torch.randn(1, 10, 24, 2), torch.zeros(1, 10, 24, dtype=torch.bool)
    for polygon, angles in enumerate(turns):
        places = torch.randperm(24)[: len(angles)]
        vertices[0, polygon, places] = torch.view_as_real((1j * math.tau * angles).exp())
        mask[0, polygon, places] = True
    idx = ext.diff_iou_rotated_sort_vertices_forward(vertices, mask, mask.sum(-1).int())
    assert idx.shape == (1, 10, 9) and idx.dtype == torch.int32
    x, y = vertices.take_along_dim(idx.long()[..., None], 2)[0].unbind(-1)
    found = (x[:, :-1] * y[:, 1:] - y[:, :-1] * x[:, 1:]).sum(1) / 2
    assert_close(found, torch.tensor(areas))
