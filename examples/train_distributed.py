"""Learns a flow field through upsample_bicubic2d and grid_sample, on two processes.

Each process sees its own images, and DistributedDataParallel averages the gradients.
"""

import tempfile
from pathlib import Path

import strida.torch as ops
import torch
import torch.distributed as dist
import torch.multiprocessing
from torch import Tensor

PROCESSES = 2
SIDE = 48
STEPS = 80


class Warp(torch.nn.Module):
    """Moves pixels by a coarse flow field, which is enlarged to the image's size."""

    def __init__(self, flow: Tensor) -> None:
        super().__init__()
        self.flow = torch.nn.Parameter(flow)
        self.identity = torch.nn.functional.affine_grid(
            torch.eye(2, 3)[None], [1, 1, SIDE, SIDE], align_corners=False
        )

    def forward(self, images: Tensor) -> Tensor:
        grid = self.identity + ops.upsample_bicubic2d(self.flow, SIDE).permute(0, 2, 3, 1)
        return ops.grid_sample(images, grid.expand(len(images), -1, -1, -1), padding_mode="border")


def train(rank: int, meeting_place: str) -> None:
    dist.init_process_group("gloo", init_method=meeting_place, rank=rank, world_size=PROCESSES)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    hidden = Warp(0.08 * torch.randn(1, 2, 3, 3)).requires_grad_(False)
    learned = Warp(torch.zeros(1, 2, 3, 3))
    model = torch.nn.parallel.DistributedDataParallel(learned)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)

    torch.manual_seed(1 + rank)
    for step in range(STEPS):
        images = ops.upsample_bicubic2d(torch.rand(4, 3, 6, 6), SIDE)
        loss = (model(images) - hidden(images)).square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if rank == 0 and step in (0, STEPS - 1):
            print(f"step {step}: loss {loss.item():.6f}")

    flows = [torch.empty_like(learned.flow) for _ in range(PROCESSES)]
    dist.all_gather(flows, learned.flow.detach())
    if rank == 0:
        print(f"the processes agree: {torch.equal(flows[0], flows[1])}")
    dist.destroy_process_group()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.spawn(
            train, args=((Path(folder) / "meeting").as_uri(),), nprocs=PROCESSES
        )
