from functools import partial

import formulas
import torch

from ._case import Case, constant, option, variable

WEIGHT = [2.0, 2.0, 1.0, 1.0, 0.3]  # The last is not a float32.


def two(draw):
    return variable(draw), variable(draw)


upright = variable(lambda s: formulas.scattered_boxes(s.n, 9))
few_upright = variable(lambda s: formulas.scattered_boxes(2 * s.k + 2, 9).view(2, -1, 4))
turned, other_turned = two(lambda s: formulas.rotated_boxes(s.n, 9))
solids, other_solids = two(lambda s: formulas.solid_boxes(s.n, 1))
few_solids = variable(lambda s: formulas.solid_boxes(s.k + 1, 3))
anchors, coded = two(lambda s: formulas.random_boxes(s.n))
deltas = variable(lambda s: torch.rand(1, 5, s.n))

# What is suppressed, or searched.
upright_found = constant(lambda s: formulas.scattered_boxes(s.n, 20 + s.n))
turned_found = constant(lambda s: formulas.rotated_boxes(s.n, 20 + s.n))
solids_found = constant(lambda s: formulas.solid_boxes(s.n, s.k))
scores = constant(lambda s: torch.rand(s.n))
stamps = constant(lambda s: torch.randint(2**60, (s.n,)))
labels = constant(lambda s: torch.randint(3, (s.n,), dtype=torch.int32))
points = constant(lambda s: torch.randn(1, s.n + s.k, 3))
point_features = variable(lambda s: torch.randn(1, s.n + s.k, 2 * s.c))
wide_solids = constant(lambda s: formulas.solid_boxes(s.k, 1))
count = option(lambda s: torch.tensor(s.k))
threshold = option(lambda s: torch.tensor(0.5 / s.k))
weight = option(lambda s: torch.tensor(WEIGHT) / s.k)

FirstOrder = partial(Case, derivatives=1)
Detached = partial(Case, derivatives=0, halves="widened")
Suppression = partial(Case, waits=True)


def with_computed_options(ops, upright, turned, solids, scores, labels, count, threshold):
    return [
        ops.nms(upright, scores, threshold),
        ops.nms_rotated(turned, scores, threshold, labels, clockwise=False),
        ops.nms3d(solids, scores, threshold),
        ops.circle_nms(solids[:, :3], threshold, count),
    ]


CASES = {
    "box_iou": FirstOrder(
        lambda ops, a, b: ops.box_iou(a, b[0]),
        upright,
        few_upright,
        peer="torchvision.ops",
        halves="widened",
    ),
    "batched_box_iou": FirstOrder(
        lambda ops, a, b: ops.box_iou(a[:, None, None], b, "cxcywh"),
        upright,
        few_upright,
        halves="widened",
    ),
    "box_iou_rotated": Detached(
        lambda ops, a, b: ops.box_iou_rotated(a, b), turned, other_turned, peer="mmcv.ops"
    ),
    "boxes_iou3d": Detached(lambda ops, a, b: ops.boxes_iou3d(a, b), solids, few_solids),
    "bev_iou": Detached(lambda ops, a, b: ops.bev_iou(a, b), solids, few_solids),
    "boxes_overlap_bev": Detached(
        lambda ops, a, b: [ops.boxes_overlap_bev(a, b), ops.boxes_overlap_bev(a, b, True)],
        solids,
        other_solids,
    ),
    "diff_iou_rotated_2d": FirstOrder(
        lambda ops, a, b: ops.diff_iou_rotated_2d(a[None], b[None]),
        turned,
        other_turned,
        halves="widened",
    ),
    "diff_iou_rotated_3d": FirstOrder(
        lambda ops, a, b: ops.diff_iou_rotated_3d(a, b), solids, other_solids, halves="widened"
    ),
    "encode": FirstOrder(lambda ops, a, b: ops.rotated_box_encode(a, b, WEIGHT), anchors, coded),
    "decode": FirstOrder(
        lambda ops, a, b: ops.rotated_box_decode(a, b, WEIGHT),
        anchors,
        deltas,
    ),
    "encode_by_a_tensor": Case(
        lambda ops, *given: ops.rotated_box_encode(*given), anchors, coded, weight
    ),
    "centres_and_corners": Case(
        lambda ops, x: [
            ops.centres_to_corners(x, -1),
            ops.corners_to_centres(x.swapaxes(0, 1)[None]),
        ],
        turned_found,
        composite=True,
    ),
    "points_in_boxes": Case(
        lambda ops, points, boxes: [
            ops.points_in_boxes_part(points, boxes[None]),
            ops.points_in_boxes_all(points, boxes[None]),
        ],
        points,
        solids_found,
    ),
    "roiaware_pool3d": FirstOrder(
        lambda ops, x, points, boxes: ops.roiaware_pool3d(
            boxes, points[0], x[0], 2, 4, "avg", True
        ),
        point_features,
        points,
        wide_solids,
        waits=True,
    ),
    "RoIAwarePool3d": FirstOrder(
        lambda pool, x, points, boxes: pool(boxes, points[0], x[0]),
        point_features,
        points,
        wide_solids,
        layer=lambda ops: ops.RoIAwarePool3d((1, 2, 3)),
        waits=True,
    ),
    "roipoint_pool3d": Case(
        lambda ops, x, points, boxes: ops.roipoint_pool3d(points, x, boxes[None], 5, True),
        point_features,
        points,
        wide_solids,
        derivatives=0,
        waits=True,
    ),
    "RoIPointPool3d": Case(
        lambda pool, x, points, boxes: pool(points, x, boxes[None]),
        point_features,
        points,
        solids_found,
        layer=lambda ops: ops.RoIPointPool3d(3),
        derivatives=0,
        waits=True,
    ),
    "soft_nms": Suppression(
        lambda ops, *given: ops.soft_nms(*given, min_score=0.1),
        upright_found,
        scores,
        peer="mmcv.ops",
    ),
    "nms": Suppression(
        lambda ops, *given: ops.nms(*given, 0.3), upright_found, scores, peer="torchvision.ops"
    ),
    "batched_nms": Suppression(
        lambda ops, boxes, scores, labels: [
            ops.batched_nms(boxes, scores, labels, 0.3),
            ops.batched_nms(boxes, scores, (2 * scores).round(), 0.1),
        ],
        upright_found,
        scores,
        labels,
    ),
    "nms_rotated": Suppression(
        lambda ops, *given: ops.nms_rotated(*given, 0.3), turned_found, scores, peer="mmcv.ops"
    ),
    "nms3d": Suppression(lambda ops, *given: ops.nms3d(*given, 0.3), solids_found, scores),
    "nms3d_normal": Suppression(
        lambda ops, *given: ops.nms3d_normal(*given, 0.1), solids_found, stamps
    ),
    "circle_nms": Suppression(lambda ops, boxes: ops.circle_nms(boxes[:, :3], 1), solids_found),
    "nms_with_computed_options": Suppression(
        with_computed_options,
        upright_found,
        turned_found,
        solids_found,
        scores,
        labels,
        count,
        threshold,
    ),
}
