"""A small SECOND-style detector, from raw points to boxes, exported as one ONNX file.

python examples/export_detector.py detector.onnx

Its weights are random. run_onnx.cpp runs the file.
"""

import sys

import strida.torch as ops
import strida.torch.spconv as spconv
import torch
from torch import Tensor, nn

VOXEL, RANGE = [0.2, 0.2, 0.25], [-25.6, -25.6, -3.0, 25.6, 25.6, 1.0]
GRID = [16, 256, 256]


def block(layer: nn.Module, channels: int) -> nn.Module:
    return spconv.SparseSequential(layer, nn.BatchNorm1d(channels), nn.ReLU())


class Detector(nn.Module):
    """Takes points (P, 4), and gives rows of (x, y, z, dx, dy, dz, heading, score)."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = spconv.SparseSequential(
            block(spconv.SubMConv3d(4, 16, 3, bias=False, indice_key="fine"), 16),
            block(spconv.SubMConv3d(16, 16, 3, bias=False, indice_key="fine"), 16),
            block(spconv.SparseConv3d(16, 32, 3, 2, 1, bias=False), 32),
            block(spconv.SubMConv3d(32, 32, 3, bias=False), 32),
            block(spconv.SparseConv3d(32, 32, 3, (4, 2, 2), 1, bias=False), 32),
        )
        self.head = nn.Sequential(nn.Conv2d(64, 32, 3, padding=1), nn.ReLU(), nn.Conv2d(32, 8, 1))
        centres = torch.arange(64) * 0.8 + 0.4 + RANGE[0]
        cars = torch.tensor([-1, 3.9, 1.6, 1.5, 0]).expand(64 * 64, 5)
        self.anchors = nn.Buffer(
            torch.cat([torch.cartesian_prod(centres, centres).flip(1), cars], 1)
        )

    def forward(self, points: Tensor) -> Tensor:
        means, cells, _ = ops.voxel_mean(points, VOXEL, RANGE, 5, 40000)
        voxels = spconv.SparseConvTensor(means, nn.functional.pad(cells, (1, 0)), GRID, 1)
        birds_eye = self.backbone(voxels).dense().flatten(1, 2)
        rows = self.head(birds_eye)[0].flatten(1).t()
        logits, best = rows[:, 7].topk(100)
        deltas, anchors = rows[best], self.anchors[best]
        places, sizes = anchors[:, :3] + deltas[:, :3], anchors[:, 3:6] * deltas[:, 3:6].exp()
        found = torch.cat([places, sizes, deltas[:, 6:7], logits.sigmoid()[:, None]], 1)
        return found[ops.nms3d(found[:, :7], logits, 0.1)]


def export(model: nn.Module, path: str) -> None:
    torch.onnx.export(
        model.eval(),
        (torch.rand(1000, 4),),
        path,
        input_names=["points"],
        output_names=["boxes"],
        dynamic_shapes=[{0: "count"}],
        external_data=False,
    )


if __name__ == "__main__":
    export(Detector(), sys.argv[1])
