"""Times the fastest peer of each case that gpu_run.py printed, and prints a line of JSON for it."""

import argparse
import ast
import json
import statistics
import sys
import time
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from gpu_cases import PEERS, Function, Name
from torch import Tensor

CYCLES_PER_SECOND = 2e9


def host_seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def device_milliseconds(call: Callable[[], object]) -> float:
    """As seconds_of in gpu_backend.hpp, behind a delay that outlasts Python's share of the call."""
    call()
    torch.cuda.synchronize()
    delay = min(2 * host_seconds(call) + 3e-4, 5e-3)
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    times: list[float] = []
    while sum(times) < 10 and len(times) < 15:
        torch.cuda._sleep(int(delay * CYCLES_PER_SECOND))
        start.record()
        call()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    return statistics.median(times)


def milliseconds(function: Function, arguments: list[Tensor], backward: bool) -> float:
    call: Callable[[], object] = partial(function, *arguments)
    if backward:
        leaves = [argument.detach().requires_grad_() for argument in arguments]
        out = function(*leaves)
        call = partial(torch.autograd.grad, out, leaves, torch.rand_like(out), retain_graph=True)
    return device_milliseconds(call) if arguments[0].is_cuda else 1000 * host_seconds(call)


def fastest_peer(name: str, label: str | None, device: str) -> dict[str, Any]:
    parts = name.split("/")
    if (problem := PEERS.get(parts[0])) is None:
        return {"ms": None}
    with torch.device(device):
        functions, arguments = problem(Name(parts), *ast.literal_eval(label or "()"))
    times = []
    for function in functions:
        try:
            times.append(milliseconds(function, arguments, parts[-1] == "backward"))
        except RuntimeError:
            if not times:  # The rivals after the first may refuse a case.
                raise
            traceback.print_exc()
    return {"ms": min(times)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    device = parser.parse_args().device
    # The input is read to its end first, when the benchmarks have left the device.
    cases = [case for case in map(json.loads, sys.stdin) if "error" not in case]
    labels = {case["name"].removesuffix("_atomics"): case["label"] for case in cases}
    for name, label in labels.items():
        try:
            result = fastest_peer(name, label, device)
        except Exception as error:
            traceback.print_exc()
            result = {"error": repr(error)}
        print(json.dumps({"name": name, **result}), flush=True)


if __name__ == "__main__":
    main()
