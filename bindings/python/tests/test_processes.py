"""Memory, threads and processes."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import strida
import torch
from cases import case
from processes import printed_by

ROOT = Path(__file__).parents[3]

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def test_the_version():
    header = (ROOT / "include" / "strida" / "version.hpp").read_text()
    assert strida.__version__ == ".".join(re.findall(r"#define STRIDA_VERSION_\w+ (\d+)", header))


def test_calls_from_many_threads():
    function, inputs = case("attention")
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: function(*inputs), range(200)))
    assert all(torch.equal(result, results[0]) for result in results)


@linux_only
def test_workspace_comes_back():
    kept, after_more_threads, released, after_failure = printed_by(
        """
        import resource, threading, torch, strida.torch as ops

        def megabytes():
            return int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() >> 20

        def call(threads):
            torch.set_num_threads(threads)
            ops.nms(boxes, scores, 0.5)

        boxes, scores = torch.tensor([0, 0, 1, 1.0]).expand(1 << 21, 4), torch.zeros(1 << 21)
        other = threading.Thread(target=call, args=[2])
        other.start()
        other.join()
        call(2)
        held = megabytes()
        ops.release_workspace()
        start = megabytes()
        print(held - start)
        call(1), call(2)
        print(megabytes() - start)
        ops.release_workspace()
        print(megabytes() - start)
        resource.setrlimit(resource.RLIMIT_AS, ((start + 48) << 20, -1))
        try:
            call(2)
        except MemoryError:
            print(megabytes() - start)
    """,
        os.environ | {"MALLOC_MMAP_THRESHOLD_": "65536", "MALLOC_ARENA_MAX": "1"},
    ).split()
    assert int(kept) >= 32  # the boxes, made dense
    assert int(after_more_threads) < 1.2 * int(kept)
    assert int(released) < 16 and int(after_failure) < 16


@linux_only
@pytest.mark.parametrize("first", ["strida.numpy", "torch"])
def test_calls_start_no_threads_beside_pytorchs(first):
    """A wheel has an OpenMP runtime of its own, which must stay idle whichever is loaded first."""
    ran_pytorch, ran_both = printed_by(
        f"""
        import {first}
        import os, torch, strida.numpy, strida.torch as ops
        torch.set_num_threads(4)
        image = torch.rand(4, 4, 200, 200)
        torch.nn.functional.interpolate(image, 400, mode="bilinear")
        print(*sorted(os.listdir("/proc/self/task")))
        for size in (50, 400, 50):  # Small calls use fewer workers, and must not shrink the team.
            ops.interpolate(image, size, mode="bilinear")
            strida.numpy.interpolate(image.numpy(), size, mode="bilinear")
        print(*sorted(os.listdir("/proc/self/task")))
    """,
        os.environ | {"OMP_NUM_THREADS": "4", "MKL_DYNAMIC": "FALSE"},
    ).splitlines()
    assert len(ran_pytorch.split()) >= 4 and ran_both == ran_pytorch


@linux_only
def test_a_forked_child_runs_under_gnu_openmp():
    # conda's libgomp is LLVM's runtime under another name, which survives a fork.
    found = subprocess.check_output(["g++", "-print-file-name=libgomp.so.1"], text=True).strip()
    assert (
        printed_by(
            """
        import os, signal, numpy as np, strida.numpy as ops
        image = np.ones((4, 4, 100, 100), np.float32)
        expected = ops.interpolate(image, 300, mode="bilinear")
        if os.fork() == 0:
            signal.alarm(20)
            os._exit(int((ops.interpolate(image, 300, mode="bilinear") != expected).any()))
        print(os.wait()[1])
    """,
            os.environ | {"LD_PRELOAD": found, "OMP_NUM_THREADS": "2"},
        )
        == "0"
    )


@pytest.mark.full  # test_spconv.py also trains in two processes.
def test_distributed_example():
    example = ROOT / "examples" / "train_distributed.py"
    output = subprocess.check_output([sys.executable, example], text=True, timeout=300)
    first, last = (float(line.split()[-1]) for line in output.splitlines() if "loss" in line)
    assert last < first / 20
    assert "the processes agree: True" in output
