"""Prints the C++ benchmarks' results beside the PyTorch, torchvision or cuDNN kernel for each case.

Usage: gpu_peers.py [--device cuda] RESULTS.json...
"""

import argparse
import ast
import json
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import formulas
import torch
import torch.nn.functional as F
import torchvision
from torch import Tensor

DTYPES = {"float": torch.float32, "half": torch.float16, "bfloat16": torch.bfloat16}

Problem = tuple[list[Callable[..., Tensor]], list[Tensor]]


def problem_for(name: str, label: str, device: str) -> Problem | None:
    """The peers' functions for a benchmark, and their differentiable arguments."""
    operator, case, *rest = name.split("/")
    if operator.startswith(("sparse", "expression")):
        return None
    layout, dtype = rest[0], DTYPES[rest[1]]

    def images(shape: tuple[int, ...]) -> Tensor:
        memory = torch.channels_last if layout == "NHWC" else torch.contiguous_format
        return torch.rand(shape, device=device, dtype=dtype).contiguous(memory_format=memory)

    if operator == "grid_sample":
        shape, points = ast.literal_eval(label)
        grid = formulas.smooth_warp(*points[:3]) if case == "1080p" else 2 * torch.rand(points) - 1
        samplers: list[Callable[..., Tensor]] = [partial(F.grid_sample, align_corners=False)]
        if device == "cuda" and dtype != torch.bfloat16:
            # cuDNN samples only with aligned corners, which is the same amount of work.
            samplers.append(torch.cudnn_grid_sampler)
        return samplers, [images(shape), grid.to(device, dtype)]
    if operator == "bicubic":
        shape, size = ast.literal_eval(label)
        return [partial(F.interpolate, size=size, mode="bicubic")], [images(shape)]
    if operator == "ps_roi_pool":
        rois = formulas.random_rois().to(device, dtype)
        pool = partial(torchvision.ops.ps_roi_pool, boxes=rois, output_size=7, spatial_scale=1 / 16)
        return [pool], [images((4, 1078, 84, 84))]
    count = int(label)
    decodes = operator == "box_decode"
    other = 2 * torch.rand(1, 5, count) - 1 if decodes else formulas.random_boxes(count)
    arguments = [boxes.to(device, dtype) for boxes in (formulas.random_boxes(count), other)]
    if layout == "Nx5":
        arguments = [boxes.mT.contiguous().mT for boxes in arguments]
    return [formulas.box_decode if decodes else formulas.box_encode], arguments


def milliseconds(function: Callable[..., Tensor], arguments: list[Tensor], backward: bool) -> float:
    call: Callable[[], object] = partial(function, *arguments)
    if backward:
        leaves = [argument.detach().requires_grad_() for argument in arguments]
        out = function(*leaves)
        call = partial(torch.autograd.grad, out, leaves, torch.rand_like(out), retain_graph=True)
    times = []
    for _ in range(3):
        start = time.perf_counter()
        for _ in range(5):
            call()
        if arguments[0].is_cuda:
            torch.cuda.synchronize()
        times.append((time.perf_counter() - start) * 1000 / 5)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("results", nargs="+", type=Path)
    options = parser.parse_args()

    print("| case | strida, ms | share of a copy's speed | fastest peer, ms | speed-up |")
    print("|---|---|---|---|---|")
    speed_ups = []
    for path in options.results:
        for row in json.loads(path.read_text())["benchmarks"]:
            name, ours = row["name"].split("/iterations")[0], row["real_time"]
            share = f"{1 / row['x_copy']:.0%}" if "x_copy" in row else ""
            comparison = " | "
            if problem := problem_for(name, row.get("label", ""), options.device):
                peers, arguments = problem
                theirs = min(milliseconds(peer, arguments, "backward" in name) for peer in peers)
                speed_ups.append(theirs / ours)
                comparison = f"{theirs:.3f} | {theirs / ours:.2f}"
            print(f"| {name} | {ours:.3f} | {share} | {comparison} |", flush=True)
    if speed_ups:
        mean = statistics.geometric_mean(speed_ups)
        print(f"\nSpeed-up: geometric mean {mean:.2f}, least {min(speed_ups):.2f}")


if __name__ == "__main__":
    main()
