"""Runs benchmark programs, and prints a line of JSON for each case.

A case that crashes or hangs gets an error, and its program starts again with the cases that remain.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

STARTS = 8  # of one program
HANGS = 2


def output_of(command: list[str], seconds: float) -> tuple[str, str | None]:
    """What the command printed, and how it failed."""
    try:
        done = subprocess.run(command, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired as expired:
        return (expired.stdout or b"").decode(), "timed out"
    except OSError as error:
        return "", str(error)
    complaint = done.stderr.decode().strip().rpartition("\n")[2].strip()
    return (
        done.stdout.decode(),
        f"status {done.returncode}: {complaint}" if done.returncode else None,
    )


def cases_of(program: str, pattern: str, seconds: float) -> Iterator[dict[str, Any]]:
    listing, error = output_of([program, "--list"], seconds)
    if error or not listing:
        yield {"name": program, "error": error or "no cases"}
        return
    families = dict(line.split() for line in listing.splitlines())
    remaining = [name for name in families if re.search(pattern, name)]
    errors: list[str] = []
    while remaining and len(errors) < STARTS and errors.count("timed out") < HANGS:
        chosen = f"--benchmark_filter=^({'|'.join(remaining)})/"
        text, error = output_of([program, chosen, "--benchmark_format=json"], seconds)
        # A program that dies leaves its JSON unfinished, but each case in it is whole.
        for row in map(json.loads, re.findall(r'\{\s*"name":[^{}]*\}', text)):
            name = row["name"].partition("/iterations")[0]
            remaining.remove(name)
            details = {key: row.get(key) for key in ("label", "x_copy", "workspace_MB")}
            yield {"name": name, "family": families[name], "ms": row["real_time"], **details}
        if error or remaining:
            errors.append(error or "no result")
            name = remaining.pop(0) if remaining else program
            yield {"name": name, "family": families.get(name), "error": errors[-1]}
    for name in remaining:
        yield {"name": name, "family": families[name], "error": "not run"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", default="", help="a regular expression for their names")
    parser.add_argument("--seconds", type=float, default=60, help="for each start of a program")
    parser.add_argument("programs", nargs="*")
    options = parser.parse_args()
    for program in options.programs:
        start = time.perf_counter()
        for case in cases_of(program, options.cases, options.seconds):
            print(json.dumps(case), flush=True)
        print(f"{program}: {time.perf_counter() - start:.1f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
