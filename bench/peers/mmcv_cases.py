"""The cases whose peer is mmcv, which needs an environment of its own."""

from collections.abc import Iterator
from functools import partial

import formulas
import mmcv.ops as mmcv
import strida.torch as ops
import torch
from racing import Case, Race, Races, both_passes, call_pipeline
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
    yield Case("job: 20,000 anchors to 300 boxes", detection)
