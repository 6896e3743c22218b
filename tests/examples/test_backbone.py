"""The C++ backbone gives what the Python modules give, with the same weights."""

import subprocess
from pathlib import Path

import formulas
import numpy as np
import pytest
import strida.torch.spconv as spconv
import torch
from backbone import SHAPE, backbone, voxels_of
from safetensors.torch import load_file, save, save_file

ROOT = Path(__file__).parents[2]


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


def example(folder, *options):
    return run(
        ROOT / "build/demo/examples/demo",
        "lidar_backbone",
        folder,
        folder / "a scan.bin",
        "4",
        *options,
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a scan and a checkpoint, on which the demo has been run."""
    path = tmp_path_factory.mktemp("backbone")
    torch.manual_seed(0)
    points = formulas.points_of(None)[::3].contiguous()
    points.numpy().tofile(path / "a scan.bin")
    model = backbone(spconv)
    for norm in (x for x in model.modules() if isinstance(x, torch.nn.BatchNorm1d)):
        norm.momentum = 1
        torch.nn.init.uniform_(norm.weight, 0.5, 1.5)
        torch.nn.init.normal_(norm.bias, 0, 0.3)
    model(spconv.SparseConvTensor(*voxels_of(points), SHAPE, 1))
    save_file(model.state_dict(), path / "plain.safetensors")
    demo = run(
        ROOT / "scripts/demo", "--output", path, path / "a scan.bin", path / "plain.safetensors"
    )
    assert demo.returncode == 0 and "plain.safetensors" in demo.stdout, demo.stderr
    return path


def state_in(folder):
    return load_file(folder / "plain.safetensors")


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16, torch.float64])
@pytest.mark.parametrize("old_layout", [False, True])
def test_the_same_features(folder, dtype, old_layout):
    state = {name: x.to(dtype) for name, x in state_in(folder).items()}
    stored = {
        f"backbone_3d.{name}": x.movedim(0, -1).contiguous() if old_layout and x.dim() == 5 else x
        for name, x in state.items()
    }
    save_file(stored, folder / "whole model.safetensors", {"note": "caf\u00e9"})
    done = example(
        folder, "--weights", folder / "whole model.safetensors", "--features", folder / "out"
    )
    assert done.returncode == 0, done.stderr

    model = backbone(spconv).eval().requires_grad_(False)
    model.load_state_dict(state)
    points = torch.from_numpy(np.fromfile(folder / "a scan.bin", np.float32)).view(-1, 4)
    expected = model(spconv.SparseConvTensor(*voxels_of(points), SHAPE, 1)).dense().flatten()
    assert expected.max() > 1
    got = torch.from_numpy(np.fromfile(folder / "out", np.float32))
    torch.testing.assert_close(got, expected, atol=1e-4 * expected.max().item(), rtol=0)


def test_it_says_when_the_weights_are_random(folder):
    assert "random" in example(folder).stdout


def test_bad_checkpoints_are_named(folder):
    state, whole, bad = (
        state_in(folder),
        (folder / "plain.safetensors").read_bytes(),
        folder / "bad",
    )
    for message, contents in {
        "not a .safetensors file": b"",
        "is truncated, or": whole[:100],
        "truncated within": whole[:-9],
        "not a JSON object": whole[:8] + b"?" + whole[9:],
        "not a VoxelBackBone8x": save({"other": torch.ones(1)}),
        "has no conv3.1.1.bias": save({k: x for k, x in state.items() if k != "conv3.1.1.bias"}),
        "(16, 3, 3, 3, 5)": save(state | {"conv_input.0.weight": torch.ones(16, 3, 3, 3, 5)}),
        "the type I8": save(state | {"conv_out.1.bias": torch.ones(128, dtype=torch.int8)}),
    }.items():
        bad.write_bytes(contents)
        refused = example(folder, "--weights", bad)
        assert refused.returncode == 1 and message in refused.stderr and str(bad) in refused.stderr
