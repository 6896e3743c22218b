"""The examples' steps around YOLO-seg and CenterPoint, beside the same in PyTorch and mmcv."""

from collections.abc import Iterator
from functools import partial

import formulas
import mmcv.ops as mmcv
import torch
import torch.nn.functional as F
import torchvision
from racing import Case, Race, Races, call_pipeline
from torch import Tensor

Results = tuple[Tensor, Tensor, Tensor]


def padded(rows: Tensor, count: int) -> Tensor:
    return torch.cat([rows, rows.new_zeros(count - len(rows), *rows.shape[1:])])


def around_yolo() -> Races:
    bgr = torch.randint(256, (1080, 1920, 3), dtype=torch.uint8)
    scores = (torch.randperm(80 * 8400, dtype=torch.float64) / (80 * 8400)).view(80, -1) ** 900
    # Whole numbers and few bits, so that no box's edge and no mask's sign is left to rounding.
    places = torch.randint(80, 560, (2, 8400)), torch.randint(40, 300, (2, 8400))
    head = torch.cat([*places, scores, torch.randint(-4, 5, (32, 8400))]).float()
    shapes = torch.randint(-4, 5, (32, 160, 160)).float()

    def ours() -> Results:
        masks = torch.empty(32, 640, 640, dtype=torch.bool)
        results = torch.empty(1, 3, 640, 640), torch.empty(32, 6), masks
        call_pipeline("around_yolo", *results, bgr, head, shapes, *bgr.shape[:2])
        return results

    def theirs() -> Results:
        small = F.interpolate(bgr.permute(2, 0, 1)[None].float(), (360, 640), mode="bilinear")
        image = F.pad(small.flip(1), (0, 0, 140, 140), value=114) / 255
        best, anchors = head[4:84].amax(0).topk(300)
        best, rows = best[best >= 0.25], head.t()[anchors[best >= 0.25]]
        boxes = torchvision.ops.box_convert(rows[:, :4], "cxcywh", "xyxy")
        labels = rows[:, 4:84].argmax(1)
        kept = torchvision.ops.batched_nms(boxes, best, labels, 0.7)[:32]
        found = torch.cat([boxes, best[:, None], labels[:, None]], 1)[kept]
        x1, y1, x2, y2 = found[:, :4, None, None].unbind(1)
        x = torch.arange(0, 640, 4)
        inside = (x >= x1) & (x < x2) & (x[:, None] >= y1) & (x[:, None] < y2)
        logits = (rows[kept, 84:] @ shapes.flatten(1)).view(-1, 160, 160) * inside
        return image, found, F.interpolate(logits[None], (640, 640), mode="bilinear")[0] > 0

    def as_numbers(results: Results) -> Results:
        return results[0], results[1], results[2].float()

    yield "forward", Race("PyTorch", ours, theirs, 1e-5, compared=as_numbers)


def around_centerpoint(scan: Tensor | None) -> Races:
    points = formulas.points_of(scan)[:, :3].contiguous()
    heat = 8 * (torch.randperm(10 * 128 * 128) / (10 * 128 * 128)).view(1, 10, 128, 128) ** 99 - 5
    boxes = torch.rand(8, 128, 128)
    features = torch.rand(16000, 64)

    def ours() -> Results:
        results = torch.empty(16000, 20, 8), torch.empty(64, 512, 512), torch.empty(83, 9)
        call_pipeline("around_centerpoint", *results, points, features, heat, boxes, len(points))
        return results

    def theirs() -> tuple[Tensor, ...]:
        bounds = [-51.2, -51.2, -5, 51.2, 51.2, 3]
        pillars, cells, counts = mmcv.voxelization(points, [0.2, 0.2, 8], bounds, 20, 16000)
        means = pillars.sum(1, keepdim=True) / counts.view(-1, 1, 1)
        middles = (cells[:, None, 1:].flip(2) + 0.5) * 0.2 - 51.2
        decorated = torch.cat([pillars, pillars - means, pillars[..., :2] - middles], 2)
        decorated *= torch.arange(20)[:, None] < counts.view(-1, 1, 1)
        canvas, places = torch.zeros(64, 512 * 512), cells[:, 1] * 512 + cells[:, 2]
        canvas[:, places] = features[: len(cells)].t()

        peaks = torch.where(heat == F.max_pool2d(heat, 3, 1, 1), heat, -1e4)
        logits, best = peaks.flatten().topk(500)
        rows = boxes.flatten(1).t()[best % 128**2]
        xy = (torch.stack([best % 128, best // 128 % 128], 1) + rows[:, :2]) * 0.8 - 51.2
        ends = torch.stack([rows[:, 6].atan2(rows[:, 7]), logits.sigmoid(), best // 128**2], 1)
        table = torch.cat([xy, rows[:, 2:3], rows[:, 3:6].exp(), ends], 1)
        table = table[table[:, 7] >= 0.1]
        kept = mmcv.nms_rotated(table[:, [0, 1, 3, 4, 6]], table[:, 7], 0.2)[1][:83]
        return decorated, canvas.view(64, 512, 512), padded(table[kept], 83)

    def at_capacity(results: tuple[Tensor, ...]) -> Results:
        return padded(results[0], 16000), results[1], results[2]

    yield "forward", Race("PyTorch and mmcv", ours, theirs, 1e-5, as_ours=at_capacity)


def all_cases(scan: Tensor | None) -> Iterator[Case]:
    yield Case("job: around YOLO-seg", around_yolo)
    yield Case("job: around CenterPoint", partial(around_centerpoint, scan))
