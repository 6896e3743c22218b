"""Times strida beside its peers: one process, interleaved, equal threads, results checked equal."""

import argparse
import statistics
import time
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import cv2
import matplotlib.pyplot as plt
import torch
from racing import Race, read_scan

LEAST_ROUNDS = 5
LEAST_SECONDS = 0.4


@dataclass
class Row:
    case: str
    step: str
    peer: str
    ours: float
    theirs: float
    headline: bool


def check_equal(race: Race) -> None:
    """Also warms the allocator and the workspace, for both sides."""
    ours, theirs = race.compared(race.ours()), race.compared(race.as_ours(race.theirs()))
    if race.checked_as:
        return check_equal(race.checked_as)
    if race.tolerance is None:
        return
    pairs = zip(ours, theirs, strict=True) if isinstance(ours, tuple) else [(ours, theirs)]
    for got, expected in pairs:
        allowed = race.tolerance * expected.abs().max().item()
        torch.testing.assert_close(got, expected, atol=allowed, rtol=0)


def median_milliseconds(race: Race) -> tuple[float, float]:
    ours: list[float] = []
    theirs: list[float] = []
    while len(ours) < LEAST_ROUNDS or sum(ours) + sum(theirs) < LEAST_SECONDS:
        for call, times in ((race.ours, ours), (race.theirs, theirs)):
            call()  # The other side has just filled the caches, and its threads may still spin.
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
    return 1000 * statistics.median(ours), 1000 * statistics.median(theirs)


def draw(rows: list[Row], path: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "strida"})
    cases = list(dict.fromkeys(row.case for row in rows))
    figure, axes = plt.subplots(figsize=(8, 1 + 0.17 * len(cases)), layout="constrained")
    for step, colour in (("forward", "#2b6cb0"), ("backward", "#dd8a2e")):
        chosen = [row for row in rows if row.step == step]
        places = [cases.index(row.case) for row in chosen]
        axes.plot([row.theirs / row.ours for row in chosen], places, "o", color=colour, label=step)
    axes.axvline(1, color="black", linewidth=1)
    axes.set(
        xscale="log", xlabel=f"speed-up on {torch.get_num_threads()} threads", ylim=(len(cases), -1)
    )
    axes.set_xticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
    axes.set_yticks(range(len(cases)), cases, fontsize=8)
    axes.grid(axis="y", linewidth=0.3)
    axes.legend()
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scan", type=Path, help=".pcd, .ply, .npy or .bin; else one is generated")
    parser.add_argument("--floats-per-point", type=int, default=0, help="of a raw .bin scan")
    parser.add_argument("--only", default="", help="run the cases whose names hold this text")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--chart", type=Path, default=Path("build/peers.svg"))
    parser.add_argument("--check", action="store_true", help="only check that the results agree")
    parser.add_argument("--mmcv", action="store_true", help="run the cases that need mmcv")
    options = parser.parse_args()
    scan = read_scan(options.scan, options.floats_per_point) if options.scan else None
    torch.set_num_threads(options.threads)
    cv2.setNumThreads(options.threads)

    suites = (
        ["mmcv_cases", "detector_cases"]
        if options.mmcv
        else [
            "image_cases",
            "sum_cases",
            "model_calls",
            "peer_cases",
            "camera_cases",
            "sparse_cases",
            "point_cases",
            "onnx_cases",
            "pipeline_cases",
            "layer_cases",
            "tensor_cases",
        ]
    )
    peers = (
        ["mmcv"]
        if options.mmcv
        else [
            "torchvision",
            "onnxruntime",
            "opencv-python-headless",
            "cykooz-resizer",
            "paddlepaddle",
            "spconv",
        ]
    )
    print(", ".join(f"{name} {version(name)}" for name in ["torch", *peers]))
    print("\n| case | pass | peer | strida, ms | peer, ms | speed-up |\n|---|---|---|---|---|---|")
    rows = []
    for case in (case for name in suites for case in import_module(name).all_cases(scan)):
        torch.manual_seed(0)
        for step, race in case.races() if options.only in case.name else ():
            check_equal(race)
            if options.check:
                print(f"| {case.name} | {step} | {race.peer} | | | agrees |")
                continue
            ours, theirs = median_milliseconds(race)
            rows.append(Row(case.name, step, race.peer, ours, theirs, case.headline))
            times = f"{ours:.3g} | {theirs:.3g} | {theirs / ours:.3g}"
            print(f"| {case.name} | {step} | {race.peer} | {times} |", flush=True)
    if headlines := [row for row in rows if row.headline]:
        mean = statistics.geometric_mean(row.theirs / row.ours for row in headlines)
        print(f"\nThe geometric mean of the models' {len(headlines)} calls is {mean:.2f}.")
        draw(headlines, options.chart)


if __name__ == "__main__":
    main()
