"""Prints a verdict for each family, from as much as scripts/gpu-check has logged so far."""

import argparse
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from gpu_families import FAMILIES, family_of
from gpu_table import lines_of, read

# A column, the name that tells the family, and whether it passed. None is a check yet to end.
Check = tuple[str, str, bool | None]

COLUMNS = {
    "properties": ["properties", "graphs"],
    "bench": ["bench"],
    "tests": ["tests"],
    "python": ["python"],
    "sanitizer": ["sanitizer"],
}


def ctest_checks(folder: Path, phase: str) -> Iterator[Check]:
    """The log lists its tests, and then has a line for each as it ends."""
    outcomes: dict[str, bool | None] = {}
    for line in lines_of(folder / f"{phase}.log"):
        if found := re.match(r" *(\d+/\d+ )?Test +#\d+: (\S+)(.*)", line):
            outcomes[found[2]] = " Passed " in found[3] if found[1] else None
    for name, outcome in outcomes.items():
        yield "graphs" if phase == "properties" and "replays" in name else phase, name, outcome


def pytest_checks(folder: Path) -> Iterator[Check]:
    outcomes: dict[str, bool] = {}
    for line in lines_of(folder / "python.log"):
        name = re.search(r"test_\w+\.py::\w+(\[.*?\])?", line)
        if name and (word := re.search(r"\b(PASSED|FAILED|ERROR)\b", line)):
            outcomes[name[0]] = outcomes.get(name[0], True) and word[1] == "PASSED"
    return (("python", name, outcome) for name, outcome in outcomes.items())


def timed_cases(folder: Path) -> Iterator[tuple[str, bool | None, float | None]]:
    """Each case's family, its outcome, and its speed-up."""
    peers = read(folder / "peers.jsonl")
    for name, case in read(folder / "ours.jsonl").items():
        family = case.get("family") or family_of(Path(name).name)  # The name may be a program's.
        peer = peers.get(name.removesuffix("_atomics"))
        if "error" in case or (peer and "error" in peer):
            yield family, False, None
        elif peer is None:
            yield family, None, None
        else:
            yield family, True, peer["ms"] and peer["ms"] / case["ms"]


def cell(outcomes: list[bool | None]) -> str:
    if False in outcomes:
        return f"{outcomes.count(False)} of {len(outcomes)} FAILED"
    return f"{outcomes.count(True)} of {len(outcomes)}" if outcomes else ""


def verdict(outcomes: list[bool | None], is_complete: bool) -> str:
    if False in outcomes:
        return "FAILED"
    if True not in outcomes:
        return "not checked"
    return "passed" if is_complete and None not in outcomes else "passed so far"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("phases", nargs="*")
    options = parser.parse_args()
    folder, phases = options.folder, [phase for phase in options.phases if phase in COLUMNS]

    checks: list[Check] = []
    speed_ups: dict[str, list[float]] = defaultdict(list)
    for phase in phases:
        if phase != "bench":
            checks += pytest_checks(folder) if phase == "python" else ctest_checks(folder, phase)
            continue
        for family, outcome, speed_up in timed_cases(folder):
            checks.append((phase, family, outcome))
            speed_ups[family] += [speed_up] if speed_up else []
    cells = defaultdict(list)
    for column, name, outcome in checks:
        cells[family_of(name), column].append(outcome)

    # A phase that failed without naming a check, as when it did not build, passes nobody.
    summary = lines_of(folder / "summary.txt")
    ended = dict(re.findall(r"(\w+): (passed|FAILED)", "\n".join(summary)))
    blamed = {column for column, _, outcome in checks if outcome is False}
    is_complete = all(
        ended.get(phase) == "passed" or (phase in ended and blamed & {*COLUMNS[phase]})
        for phase in phases
    )

    columns = [column for phase in phases for column in COLUMNS[phase]]
    print("Checks that passed, and the speed-up over the peers: geometric mean, and least.\n")
    print(f"| family | verdict | {' | '.join(columns)} | speed-up |")
    print("|---" * (len(columns) + 3) + "|")
    for family in FAMILIES:
        row = [cells[family, column] for column in columns]
        ratios = speed_ups[family]
        speed = f"{statistics.geometric_mean(ratios):.2f}x, {min(ratios):.2f}x" if ratios else ""
        texts = [family, verdict(sum(row, []), is_complete), *map(cell, row), speed]
        print(f"| {' | '.join(texts)} |")
    print("", *(f"- {line}" for line in summary), sep="\n")


if __name__ == "__main__":
    main()
