"""Prints the results of gpu_run.py beside those of gpu_peers.py, and fails if any is missing."""

import argparse
import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

PASSES = {"forward": "forward", "backward": "exact backward", "backward_atomics": "with atomics"}
MOST_FAILURES = 12


def lines_of(path: Path) -> list[str]:
    """The whole lines of a file that may still be growing, or be yet to come."""
    return path.read_text(errors="replace").split("\n")[:-1] if path.exists() else []


def read(path: Path) -> dict[str, dict[str, Any]]:
    return {case["name"]: case for case in map(json.loads, lines_of(path))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours", type=Path)
    parser.add_argument("peers", type=Path)
    options = parser.parse_args()
    peers = read(options.peers)

    rows: dict[str, dict[str, str]] = defaultdict(dict)
    speed_ups: dict[str, dict[str, float]] = defaultdict(dict)
    failures = []
    for name, case in read(options.ours).items():
        if "error" in case:
            failures.append(f"{name}: {case['error']}")
            continue
        row, _, column = name.replace("/float/", "/").rpartition("/")
        cell = f"{case['ms']:#.3g}" + (f" {1 / case['x_copy']:.0%}" if case["x_copy"] else "")
        peer = peers.get(name.removesuffix("_atomics"), {"error": "no result"})
        if "error" in peer:
            failures.append(f"the peer of {name}: {peer['error']}")
        elif peer["ms"] is not None:
            speed_ups[column][row] = peer["ms"] / case["ms"]
            cell += f" {speed_ups[column][row]:.2f}x"
        rows[row][column] = cell
    if not rows:
        failures.append("no case was timed")

    print("Milliseconds, share of a device copy's speed, and speed-up over the fastest peer.\n")
    print(f"| case | {' | '.join(PASSES.values())} |\n|---|---|---|---|")
    for row, cells in rows.items():
        print(f"| {row} | {' | '.join(cells.get(column, '') for column in PASSES)} |")
    print()
    for column, ratios in speed_ups.items():
        worst = min(ratios, key=ratios.__getitem__)
        print(
            f"- {PASSES[column]}: geometric mean {statistics.geometric_mean(ratios.values()):.2f}x"
            f" of {len(ratios)}, least {ratios[worst]:.2f}x ({worst})"
        )
    for failure in failures[:MOST_FAILURES]:
        print(f"- FAILED {failure[:200]}")
    if len(failures) > MOST_FAILURES:
        print(f"- and {len(failures) - MOST_FAILURES} more")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
