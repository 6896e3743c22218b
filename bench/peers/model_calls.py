"""Calls that published models make, at the sizes of their usual configurations."""

# One call to a line reads best, however long.
# ruff: noqa: E501

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from call_kinds import (
    BF16,
    UINT8,
    align,
    attend,
    overlap,
    points,
    resize,
    sample,
    suppress,
    warp,
    windows,
)
from racing import Case, Races
from torch import Tensor


def call(name: str, races: Callable[..., Races], *arguments: Any, **options: Any) -> Case:
    return Case(name, partial(races, *arguments, **options), headline=True)


PYRAMID = (64, 84), (32, 42), (16, 21), (8, 11)
ALIGNED = {"align_corners": True}
HD = 1, 3, 1080, 1920

# fmt: off
CALLS = [
    call("RAFT: correlation look-up", sample, (2852, 1, 46, 62), windows(9, 9), "input", **ALIGNED),
    call("RAFT: coarsest look-up", sample, (28160, 1, 6, 16), windows(9, 9), "input", **ALIGNED),
    call("RAFT: enlarge the flow", resize, (4, 2, 55, 128), (440, 1024), "bilinear", **ALIGNED),
    call("RAFT-Stereo: look-up", sample, (29952, 1, 1, 156), windows(1, 9), "input", **ALIGNED),
    call("PWC-Net: warp features", sample, (4, 32, 96, 128), warp, "input grid"),
    call("PWC-Net: warp, NHWC bfloat16", sample, (4, 32, 96, 128), warp, "input grid", "NHWC", BF16),
    call("Monodepth2: reproject", sample, (12, 3, 192, 640), warp, "grid", padding_mode="border"),
    call("MVSNet: plane sweep", sample, (1, 32, 128, 160), partial(warp, repeats=24), "input"),
    call("PSMNet: enlarge the costs", resize, (1, 1, 48, 32, 64), (192, 128, 256), "trilinear"),
    call("Deformable DETR: encoder", attend, PYRAMID, 7144),
    call("Deformable DETR: decoder", attend, PYRAMID, 300),
    call("RT-DETR: decoder, bfloat16", attend, ((80, 80), (40, 40), (20, 20)), 300, dtype=BF16),
    call("Mask R-CNN: resize the photograph", resize, (1, 3, 480, 640), (800, 1066), "bilinear", trains=False),
    call("Mask R-CNN: match the anchors", overlap, 20, 200000),
    call("Mask R-CNN: suppress proposals", suppress, 4500, 1000, 5),
    call("Mask R-CNN: box head", align, "roi_align", (2, 256, 100, 136), 256, 7, 1 / 8, 2),
    call("Mask R-CNN: box head, NHWC bfloat16", align, "roi_align", (2, 256, 50, 68), 128, 7, 1 / 16, 2, "NHWC", BF16),
    call("Mask R-CNN: mask head", align, "roi_align", (1, 256, 100, 136), 40, 14, 1 / 8, 2),
    call("Mask R-CNN: mask targets", align, "roi_align", (20, 1, 800, 1333), 3, 28, 1, -1),
    call("Mask R-CNN: paste a mask", resize, (1, 1, 30, 30), (413, 257), "bilinear", trains=False),
    call("R-FCN: one output channel", align, "ps_roi_align", (2, 49, 100, 136), 300, 7, 1 / 8, 2),
    call("FPN: top-down", resize, (2, 256, 50, 68), (100, 136), "nearest"),
    call("FPN: top-down, NHWC", resize, (1, 256, 50, 68), (100, 136), "nearest", "NHWC"),
    call("Mask2Former: sample the masks", sample, (100, 1, 256, 256), points(12544), "input"),
    call("Mask2Former: sample the targets", sample, (20, 1, 1024, 1024), points(12544), ""),
    call("Mask2Former: attention mask", resize, (2, 100, 256, 256), (64, 64), "bilinear", trains=False),
    call("Mask2Former: enlarge the masks", resize, (1, 50, 128, 128), (512, 512), "bilinear", trains=False),
    call("YOLOv8: neck", resize, (1, 512, 20, 20), (40, 40), "nearest"),
    call("YOLOv8: neck, NHWC bfloat16", resize, (8, 256, 40, 40), (80, 80), "nearest", "NHWC", BF16),
    call("YOLOv8: suppress", suppress, 3000, 640),
    call("U-Net: decoder", resize, (4, 128, 64, 64), (128, 128), "bilinear", **ALIGNED),
    call("U-Net: decoder, NHWC", resize, (1, 256, 50, 68), (100, 136), "bilinear", "NHWC", **ALIGNED),
    call("U-Net: decoder, NHWC bfloat16", resize, (4, 64, 80, 80), (160, 160), "bilinear", "NHWC", BF16),
    call("Stable Diffusion: decoder, bfloat16", resize, (2, 640, 32, 32), (64, 64), "nearest", dtype=BF16),
    call("DeepLab: logits", resize, (2, 21, 65, 65), (513, 513), "bilinear"),
    call("DeepLab: pooled branch", resize, (4, 256, 1, 1), (33, 33), "bilinear"),
    call("DeepLab: decoder, NHWC", resize, (2, 256, 33, 33), (129, 129), "bilinear", "NHWC"),
    call("SegFormer: head, bfloat16", resize, (2, 256, 32, 32), (128, 128), "bilinear", dtype=BF16),
    call("ViT: position embedding", resize, (1, 768, 14, 14), (32, 32), "bicubic", "NHWC"),
    call("DINOv2: position embedding", resize, (1, 384, 37, 37), (16, 16), "bicubic", "NHWC", antialias=True),
    call("VoxelMorph: warp the image", sample, (1, 1, 80, 96, 112), warp, "grid", **ALIGNED),
    call("VoxelMorph: warp the labels", sample, (1, 1, 80, 96, 112), warp, "", mode="nearest"),
    call("VoxelMorph: integrate the velocity", sample, (2, 3, 40, 48, 56), warp, "input grid", **ALIGNED),
    call("IF-Net: a few points", sample, (2, 128, 32, 32, 32), points(3000), "input", padding_mode="border"),
    call("EG3D: tri-planes", sample, (3, 32, 256, 256), points(100000), "input"),
    call("TensoRF: lines", sample, (3, 16, 300, 1), points(100000), "input", **ALIGNED),
    call("NSF vocoder: one long axis", resize, (1, 1, 1, 1000000), (1, 2000000), "bilinear"),
    call("data: rotate the labels", sample, (1, 1, 1024, 1024), warp, "", mode="nearest"),
    call("data: shrink the labels", resize, (4, 1, 1024, 2048), (512, 1024), "nearest", dtype=UINT8),
    call("data: 1080p to 360p, nearest", resize, HD, (360, 640), "nearest", trains=False),
    call("data: 1080p to 224", resize, HD, (224, 224), "bilinear", trains=False),
    call("data: 1080p to 360p, uint8", resize, HD, (360, 640), "bilinear", "NHWC", UINT8),
    call("data: ImageNet crop, uint8", resize, (1, 3, 375, 500), (224, 224), "bilinear", "NHWC", UINT8, antialias=True),
    call("data: CLIP from 1080p, uint8", resize, HD, (224, 398), "bicubic", "NHWC", UINT8, antialias=True),
    call("data: many small patches", resize, (20000, 1, 4, 4), (8, 8), "bilinear"),
]
# fmt: on


def all_cases(scan: Tensor | None) -> Iterator[Case]:
    yield from CALLS
