"""On a GPU, the operators share PyTorch's memory, streams, graphs and devices."""

import gc
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import formulas
import pytest
import strida.torch as ops
import torch
from cases import FAMILIES, LARGE, NEVER_WAITING, Model, those
from cases.groups import CUBES
from strida.torch._dispatcher import _native

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

# Kernels of PyTorch's keep workspaces, and sum in any order.
OURS = {family: those(lambda x: not x.composite, names) for family, names in FAMILIES.items()}
QUEUED = {family: [x for x in names if x in NEVER_WAITING] for family, names in OURS.items()}


def for_each(families):
    return pytest.mark.parametrize(
        "names", [pytest.param(names, id=family) for family, names in families.items() if names]
    )


every_family, every_queued_family = for_each(OURS), for_each(QUEUED)


def on_gpu(names):
    """Both passes of those cases, and what draws their inputs."""
    model = Model(names, device="cuda")
    return model.both_passes, partial(model.draw, LARGE, exact=True)


def rois_and_image():
    rois = torch.tensor([[0, 1, 0, 9, 7], [1, 2, 1, 12, 10.0]], device="cuda")
    return rois, torch.rand(2, 8, 12, 14, device="cuda")


def candidates(count=3000):
    return formulas.scattered_boxes(count, 500).cuda(), torch.rand(count, device="cuda")


def memory_in_use():
    gc.collect()
    return torch.cuda.memory_allocated()


def test_workspace_is_pytorchs_and_goes_back():
    boxes, scores = candidates()
    before = memory_in_use()
    torch.cuda.reset_peak_memory_stats()
    kept = ops.nms(boxes, scores, 0.5)
    assert before + kept.nbytes <= torch.cuda.memory_allocated() < torch.cuda.max_memory_allocated()
    assert torch.equal(kept.cpu(), ops.nms(boxes.cpu(), scores.cpu(), 0.5))
    del kept
    assert torch.cuda.memory_allocated() <= before


@every_family
def test_both_passes_keep_no_memory(names):
    both_passes, draw = on_gpu(names)
    arguments = draw()
    before = memory_in_use()
    both_passes(arguments)
    assert torch.cuda.memory_allocated() <= before


def test_maps_outlive_their_call():
    points = torch.rand(2000, 3, device="cuda")
    arrays = torch.ops.strida.voxel_map(points, *CUBES, 5000)
    torch.ops.strida.voxel_map(1 - points, *CUBES, 5000)  # It would take any block that was free.
    expected = torch.ops.strida.voxel_map(points.cpu(), *CUBES, 5000)
    torch.testing.assert_close([x.cpu() for x in arrays], expected)


def test_running_out_of_memory_is_pytorchs_error(monkeypatch):
    def refuse(size, device):
        raise torch.OutOfMemoryError("no room")

    boxes, scores = candidates()
    expected = ops.nms(boxes, scores, 0.5)
    with monkeypatch.context() as patch, pytest.raises(torch.OutOfMemoryError, match="no room"):
        patch.setattr(torch, "UntypedStorage", refuse)
        ops.nms(boxes, scores, 0.5)
    assert torch.equal(ops.nms(boxes, scores, 0.5), expected)


@every_queued_family
def test_calls_do_not_wait(names):
    both_passes, draw = on_gpu(names)
    arguments = draw()
    both_passes(arguments)
    torch.cuda._sleep(2 * 10**9)
    both_passes(arguments)
    assert not torch.cuda.current_stream().query()
    torch.cuda.synchronize()


@every_family
def test_streams_do_not_share_workspace(names):
    both_passes, draw = on_gpu(names)
    problems = [draw() for _ in range(4)]
    expected = [both_passes(arguments) for arguments in problems]
    torch.cuda.synchronize()
    got = []
    for arguments in problems:
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda._sleep(10**8)
            # A kernel on any other stream would run before these copies are made.
            got.append(both_passes([x.clone() for x in arguments]))
    torch.cuda.synchronize()
    torch.testing.assert_close(got, expected, rtol=0, atol=0)


@every_queued_family
@pytest.mark.parametrize("level", ["exact", "atomics"])
def test_a_graph_replays_with_other_data(names, level):
    both_passes, draw = on_gpu(names)
    ops.set_determinism(level)
    arguments = draw()
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        both_passes(arguments)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.Stream()):
        got = both_passes(arguments)
    for _ in range(2):
        for argument, other in zip(arguments, draw(), strict=True):
            argument.copy_(other)
        graph.replay()
        torch.testing.assert_close(got, both_passes(arguments), rtol=1e-4, atol=1e-3)


def test_a_later_call_raises_a_bad_roi_once():
    rois, image = rois_and_image()
    pool = partial(ops.roi_align, image, output_size=2)
    expected = pool(rois)
    pool(rois + 7)
    torch.cuda.synchronize()
    with ThreadPoolExecutor(1) as other:
        assert torch.equal(other.submit(pool, rois).result(), expected)
    with torch.cuda.stream(torch.cuda.Stream()), pytest.raises(ValueError, match="roi [01]"):
        pool(rois)
    assert torch.equal(pool(rois), expected)


def test_a_bad_roi_in_a_graph_is_raised():
    rois, image = rois_and_image()
    pool = partial(ops.roi_align, image, rois, 2)
    pool()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        pool()
    rois[1, 0] = 7
    graph.replay()
    torch.cuda.synchronize()
    with pytest.raises(ValueError, match="roi 1"):
        pool()


def test_a_repeated_site_is_raised_at_once():
    indices = torch.zeros(4, 2, dtype=torch.int64, device="cuda")
    with pytest.raises(ValueError, match="twice"):
        ops.sparse_max_pool3d_coo(indices, torch.rand(2, 3, device="cuda"), (1, 2, 2, 2), 2)


def test_products_follow_pytorchs_flag_for_tf32(monkeypatch):
    if torch.version.hip or torch.cuda.get_device_capability() < (8, 0):
        pytest.skip("this GPU has no TF32")
    x, identity = torch.full((64, 64), 1 + 2**-12, device="cuda"), torch.eye(64, device="cuda")
    assert torch.equal(ops.matmul(x, identity), x)
    monkeypatch.setattr(torch.backends.cuda.matmul, "allow_tf32", True)
    assert (ops.matmul(x, identity) == 1).all()


def test_atomics_reach_autograds_thread(monkeypatch):
    both_passes, draw = on_gpu(QUEUED["regions"])
    arguments = draw()
    exact = both_passes(arguments)
    torch.testing.assert_close(both_passes(arguments), exact, rtol=0, atol=0)

    records, seen = _native.records_for("cuda"), set()
    record = records["roi_align"]

    def watched(framework, place, arguments):
        seen.add((threading.current_thread() is threading.main_thread(), place[2]))
        return record.backward(framework, place, arguments)

    monkeypatch.setitem(records, "roi_align", replace(record, backward=watched))
    ops.set_determinism("atomics")
    torch.testing.assert_close(both_passes(arguments), exact, rtol=1e-4, atol=1e-3)
    assert seen == {(False, True)}


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="there is only one GPU")
def test_a_second_device_makes_no_context_on_the_first():
    code = (
        "import torch, strida.torch as ops; x = torch.ones(1, 1, 2, 2, device='cuda:1');"
        "y = ops.upsample_bicubic2d(x, 3).sum().item();"
        "print(round(y), torch.cuda.current_device(), torch._C._cuda_hasPrimaryContext(0))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "9 0 False"
