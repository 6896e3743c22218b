"""The exported detector gives PyTorch's boxes, from Python and from C++, on scans of any size."""

import io
import subprocess
from pathlib import Path

import formulas
import numpy as np
import onnxruntime
import pytest
import strida.onnx
import torch
from export_detector import Detector, export

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    torch.manual_seed(0)
    model, path = Detector().requires_grad_(False), tmp_path_factory.mktemp("onnx") / "a model.onnx"
    # Without statistics, its activations would fade, and all its scores be tied.
    for norm in (x for x in model.modules() if isinstance(x, torch.nn.BatchNorm1d)):
        norm.momentum = 1
    model(formulas.points_of(None))
    export(model, str(path))
    return model, path


def test_scans_of_different_sizes(detector):
    model, path = detector
    options = onnxruntime.SessionOptions()
    options.register_custom_ops_library(strida.onnx.library_path())
    session = onnxruntime.InferenceSession(path, options)
    for step in 1, 7:
        points = formulas.points_of(None)[::step].contiguous()
        (boxes,) = session.run(None, {"points": points.numpy()})
        assert 1 < len(boxes) < 100
        torch.testing.assert_close(torch.from_numpy(boxes), model(points), atol=1e-4, rtol=1e-4)
    assert np.isfinite(session.run(None, {"points": np.zeros((0, 4), np.float32)})[0]).all()


def test_the_program_that_has_no_python(detector):
    model, path = detector
    points, scan = formulas.points_of(None)[::3].contiguous(), path.with_name("a scan.bin")
    points.numpy().tofile(scan)
    program = ROOT / "build/deploy/onnx/run_onnx"
    if not program.exists():
        subprocess.run([ROOT / "scripts/check-deploy"], check=True)
    printed = subprocess.check_output([program, strida.onnx.library_path(), path, scan], text=True)
    np.testing.assert_allclose(np.loadtxt(io.StringIO(printed)), model(points), 1e-4, 1e-4)
