"""The cases whose peers lie beside mmcv, which needs an environment of its own."""

from collections.abc import Iterator
from functools import partial

import formulas
import mmcv.ops as mmcv
import strida.torch as ops
import torch
import torch_scatter
import torchvision
from racing import Case, Race, Races, both_passes, call_pipeline, on_one_thread
from torch import Tensor


def overlaps(reach: int) -> Races:
    boxes = [formulas.rotated_boxes(700, reach) for _ in range(2)]
    yield (
        "forward",
        Race("mmcv", partial(ops.box_iou_rotated, *boxes), partial(mmcv.box_iou_rotated, *boxes)),
    )


def suppression() -> Races:
    arguments = formulas.rotated_boxes(3000, 500), torch.randperm(3000).float(), 0.3
    yield (
        "forward",
        Race(
            "mmcv", partial(ops.nms_rotated, *arguments), partial(mmcv.nms_rotated, *arguments), 0
        ),
    )


def aligning() -> Races:
    rois = torch.cat([torch.arange(600)[:, None] // 300, formulas.rotated_boxes(600, 400)], 1)
    options = rois, 7, 0.25, 2
    return both_passes(
        "mmcv",
        lambda x: ops.roi_align_rotated(x, *options),
        lambda x: mmcv.roi_align_rotated(x, *options),
        [torch.rand(2, 256, 100, 100)],
    )


def voxels(scan: Tensor | None, dynamic: bool) -> Races:
    arguments = formulas.points_of(scan), *formulas.STREET, -1 if dynamic else 5, 40000
    ours, theirs = (partial(each.voxelization, *arguments) for each in (ops, mmcv))
    yield "forward", Race("mmcv", ours, theirs, 0)


def attention() -> Races:
    shapes = torch.tensor([[64, 96], [32, 48], [16, 24], [8, 12]])
    pixels, queries = int(shapes.prod(1).sum()), 4000
    locations = (torch.randint(0, 2**12, (2, queries, 8, 4, 4, 2)) + 0.5) / 2**12
    theirs = mmcv.multi_scale_deform_attn.multi_scale_deformable_attn_pytorch
    return both_passes(
        "mmcv",
        lambda v, *rest: ops.multi_scale_deformable_attn(v, shapes, *rest),
        lambda v, *rest: theirs(v, shapes, *rest),
        [torch.rand(2, pixels, 8, 32), locations, torch.rand(2, queries, 8, 4, 4)],
    )


def detection() -> Races:
    count = 20000
    anchors = (
        ops.centres_to_corners(
            formulas.rotated_boxes(count, 1000) * torch.tensor([1, 1, 1, 1, 0.4])
        )
        .t()[None]
        .contiguous()
    )
    deltas, scores = 0.1 * torch.randn(1, 5, count), (torch.randperm(count) / count) ** 12

    def ours() -> Tensor:
        out = torch.empty(300, 6)
        call_pipeline("detect_boxes", out, anchors, deltas, scores, count)
        return out

    def theirs() -> Tensor:
        boxes = ops.corners_to_centres(formulas.box_decode(anchors, deltas))[0].t()
        chosen = scores >= 0.3
        found = mmcv.nms_rotated(boxes[chosen], scores[chosen], 0.3)[0][:300]
        return torch.nn.functional.pad(found, (0, 0, 0, 300 - len(found)))

    yield "forward", Race("PyTorch and mmcv", ours, theirs, 1e-6)


def locating(scan: Tensor | None) -> Races:
    arguments = formulas.points_of(scan)[None, :, :3], formulas.solid_boxes(100, 30)[None]
    theirs = partial(mmcv.points_in_boxes_cpu, *arguments)
    yield "forward", Race("mmcv", partial(ops.points_in_boxes_all, *arguments), theirs, 0)


def in_boxes(scan: Tensor | None, pool: str, crowded: bool) -> Races:
    """Crowded boxes stand on points of the scan. mmcv has no CPU form, so it only finds points."""
    points = formulas.points_of(scan)[:, :3].contiguous()
    boxes = formulas.solid_boxes(128, 0 if crowded else 20)
    if crowded:
        boxes[:, :3] += points[torch.randint(len(points), (128,))] + torch.tensor([0, 0, 0.5])
    features = torch.rand(len(points), 16)
    if pool == "roiaware_pool3d":
        ours = on_one_thread(ops.roiaware_pool3d, boxes, points, features, 12)
    else:
        ours = on_one_thread(ops.roipoint_pool3d, points[None], features[None], boxes[None])
    theirs = on_one_thread(mmcv.points_in_boxes_cpu, points[None], boxes[None])
    yield (
        "forward",
        Race("mmcv's points_in_boxes, 1 thread each", ours, theirs, None),
    )


def shared_areas() -> Races:
    boxes = formulas.solid_boxes(128, 10)
    footprints = boxes[:, [0, 1, 3, 4, 6]]
    ours = on_one_thread(ops.boxes_overlap_bev, boxes, boxes)
    theirs = on_one_thread(mmcv.box_iou_rotated, footprints, footprints)
    yield "forward", Race("mmcv's box_iou_rotated, 1 thread each", ours, theirs, None)


def softly(count: int, reach: int, method: str) -> Races:
    arguments = formulas.scattered_boxes(count, reach), (1 + torch.randperm(count)) / count
    ours, theirs = (partial(each.soft_nms, *arguments, method=method) for each in (ops, mmcv))
    # Rounding may exchange two close scores, and so the boxes.
    yield "forward", Race("mmcv", ours, theirs, compared=lambda found: found[0][:100, 4])


def focal() -> Races:
    target = torch.where(torch.rand(50000) < 0.01, torch.randint(80, (50000,)), 80)
    ones = torch.nn.functional.one_hot(target, 81)[:, :80].float()
    return both_passes(
        "torchvision",
        lambda x: ops.sigmoid_focal_loss(x, target, reduction="none"),
        lambda x: torchvision.ops.sigmoid_focal_loss(x, ones),
        [torch.randn(50000, 80) - 3],
    )


def maxima() -> Races:
    rois = formulas.random_rois(2, 128, 800)
    return both_passes(
        "torchvision",
        lambda x: ops.roi_pool(x, rois, 7, 1 / 16),
        lambda x: torchvision.ops.roi_pool(x, rois, 7, 1 / 16),
        [torch.rand(2, 256, 50, 50)],
    )


def by_index(name: str) -> Races:
    index = torch.randint(20000, (200000,)).sort().values
    arguments = (index,) if name.endswith("coo") else (index, 0)
    return both_passes(
        "torch_scatter",
        lambda x: getattr(ops, name)(x, *arguments),
        lambda x: getattr(torch_scatter, name)(x, *arguments),
        [torch.randn(20000 if name == "gather_coo" else 200000, 32)],
    )


def paired_overlaps() -> Races:
    boxes = formulas.solid_boxes(20000, 1)[:, [0, 1, 3, 4, 6]].chunk(2)
    yield (
        "forward",
        Race(
            "mmcv's box_iou_rotated",
            partial(ops.diff_iou_rotated_2d, *boxes),
            partial(mmcv.box_iou_rotated, *boxes, aligned=True),
        ),
    )


def all_cases(scan: Tensor | None) -> Iterator[Case]:
    yield Case("box_iou_rotated 700 x 700, scattered", partial(overlaps, 1000))
    yield Case("box_iou_rotated 700 x 700, crowded", partial(overlaps, 40))
    yield Case("nms_rotated 3,000", suppression)
    yield Case("roi_align_rotated", aligning)
    yield Case("voxelization", partial(voxels, scan, False))
    yield Case("voxelization, dynamic", partial(voxels, scan, True))
    yield Case("multi_scale_deformable_attn", attention)
    yield Case("points_in_boxes_all, 100 boxes", partial(locating, scan))
    yield Case("diff_iou_rotated_2d 10,000", paired_overlaps)
    for pool in "roiaware_pool3d", "roipoint_pool3d":
        yield Case(f"{pool}, 128 boxes", partial(in_boxes, scan, pool, False))
        yield Case(f"{pool}, 128 crowded boxes", partial(in_boxes, scan, pool, True))
    yield Case("boxes_overlap_bev 128 x 128", shared_areas)
    for count, reach, method in (
        (300, 200, "linear"),
        (3000, 500, "linear"),
        (3000, 500, "gaussian"),
    ):
        yield Case(f"soft_nms {count:,}, {method}", partial(softly, count, reach, method))
    yield Case("sigmoid_focal_loss 50,000 x 80", focal)
    yield Case("roi_pool", maxima)
    for name in "segment_coo", "gather_coo", "scatter_softmax":
        yield Case(name, partial(by_index, name))
    yield Case("job: 20,000 anchors to 300 boxes", detection)
