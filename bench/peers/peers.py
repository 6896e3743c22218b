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
from racing import Race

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
    figure, axes = plt.subplots(figsize=(9, 1 + 0.28 * len(rows)), layout="constrained")
    bars = axes.barh(
        [f"{row.case}, {row.step}, beside {row.peer}" for row in rows],
        [row.theirs / row.ours for row in rows],
        color=["#2b6cb0" if row.step == "forward" else "#dd8a2e" for row in rows],
        log=True,
    )
    axes.bar_label(bars, fmt="%.1f×", padding=3)
    axes.axvline(1, color="black", linewidth=1)
    axes.set(
        xlabel=f"speed-up on {torch.get_num_threads()} threads", xlim=(0.5, 2 * axes.get_xlim()[1])
    )
    axes.invert_yaxis()
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scan", type=Path, help="a KITTI-style scan; by default one is generated")
    parser.add_argument("--only", default="", help="run the cases whose names hold this text")
    parser.add_argument("--chart", type=Path, default=Path("build/peers.svg"))
    parser.add_argument("--check", action="store_true", help="only check that the results agree")
    parser.add_argument("--mmcv", action="store_true", help="run the cases that need mmcv")
    options = parser.parse_args()
    cv2.setNumThreads(torch.get_num_threads())

    suites = ["mmcv_cases"] if options.mmcv else ["peer_cases", "detection_cases", "pipeline_cases"]
    peers = (
        ["mmcv"]
        if options.mmcv
        else ["torchvision", "opencv-python-headless", "paddlepaddle", "spconv"]
    )
    print(", ".join(f"{name} {version(name)}" for name in ["torch", *peers]))
    print("\n| case | pass | peer | strida, ms | peer, ms | speed-up |\n|---|---|---|---|---|---|")
    rows = []
    for case in (case for name in suites for case in import_module(name).all_cases(options.scan)):
        torch.manual_seed(0)
        for step, race in case.races() if options.only in case.name else ():
            check_equal(race)
            if options.check:
                print(f"| {case.name} | {step} | {race.peer} | | | agrees |")
                continue
            ours, theirs = median_milliseconds(race)
            rows.append(Row(case.name, step, race.peer, ours, theirs, case.headline))
            times = f"{ours:.3g} | {theirs:.3g} | {theirs / ours:.1f}"
            print(f"| {case.name} | {step} | {race.peer} | {times} |", flush=True)
    if headlines := [row for row in rows if row.headline]:
        draw(headlines, options.chart)


if __name__ == "__main__":
    main()
