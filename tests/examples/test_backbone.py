"""The C++ backbone gives what the Python modules give, with the same weights."""

import os
import pickle
import shlex
import subprocess
import sys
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


def conversion_of(folder, checkpoint):
    refused = example(folder, "--weights", checkpoint)
    assert refused.returncode == 1
    return refused.stderr.split("Convert it with:\n")[1]


def convert(folder, monkeypatch, contents, **options):
    """Runs the command's code in this process, which has PyTorch loaded already."""
    torch.save(contents, folder / "model.bin", **options)
    _, _, code, *files = shlex.split(conversion_of(folder, folder / "model.bin"))
    monkeypatch.setattr(sys, "argv", ["-c", *files])
    exec(code, {})
    return load_file(files[1])


def test_the_command_converts_a_checkpoint_of_any_name(folder):
    checkpoint = folder / 'it\'s "$(touch run)" `touch run`; \\ caf\u00e9\n.pth'
    torch.save({"epoch": 80, "model_state": state_in(folder), "optimizer_state": {}}, checkpoint)
    search = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = conversion_of(folder, checkpoint)
    subprocess.run(command, shell=True, check=True, cwd=folder, env=os.environ | {"PATH": search})
    assert not (folder / "run").exists()
    torch.testing.assert_close(load_file(f"{checkpoint}.safetensors"), state_in(folder))
    assert example(folder, "--weights", f"{checkpoint}.safetensors").returncode == 0


@pytest.mark.parametrize("wrapper", [None, "state_dict", "model", "model_state_dict"])
@pytest.mark.parametrize("zipped", [True, False])
def test_the_command_takes_wrapped_shared_and_strided_tensors(folder, monkeypatch, wrapper, zipped):
    weight = torch.nn.Parameter(torch.arange(6.0).view(2, 3))
    state = {
        "a": weight,
        "tied": weight,
        "turned": weight.T,
        "row": weight[1],
        "n": torch.tensor(3),
    }
    contents = ({wrapper: state} if wrapper else state) | {"epoch": 3}
    converted = convert(folder, monkeypatch, contents, _use_new_zipfile_serialization=zipped)
    torch.testing.assert_close(converted, state, atol=0, rtol=0)


def test_the_command_loads_only_weights_and_needs_some(folder, monkeypatch):
    with pytest.raises(pickle.UnpicklingError, match="weights_only"):
        convert(folder, monkeypatch, torch.nn.Linear(1, 1))
    with pytest.raises(SystemExit, match="no tensors among .'net'"):
        convert(folder, monkeypatch, {"net": {"a": torch.ones(1)}})
