"""A user's program, written for spconv and torch_scatter, which tries an installed wheel.

It needs PyTorch and ONNX Runtime: python -m strida.dropin --cpu wheel_user.py
"""

from pathlib import Path

import numpy as np
import onnxruntime
import spconv.pytorch as spconv
import strida.onnx
import torch
from torch.nn.functional import conv3d
from torch_scatter import scatter_mean

STORED = Path(__file__).parents[2] / "bindings" / "python" / "tests" / "stored"


def train_a_sparse_layer():
    torch.manual_seed(0)
    points = torch.rand(5000, 3).cuda()
    cells, owners = (points * 24).int().unique(dim=0, return_inverse=True)
    sites = torch.nn.functional.pad(cells, (1, 0))
    voxels = spconv.SparseConvTensor(scatter_mean(points, owners, dim=0), sites, [24] * 3, 1)
    layer = spconv.SparseConv3d(3, 32, 3, stride=2, padding=1, bias=False).cuda()

    sparse = layer(voxels).dense()
    dense = conv3d(voxels.dense(), layer.weight.permute(0, 4, 1, 2, 3), stride=2, padding=1)
    torch.testing.assert_close(sparse, dense)
    gradients = [torch.autograd.grad(x.square().mean(), layer.weight) for x in (sparse, dense)]
    torch.testing.assert_close(*gradients)


def run_an_exported_model():
    options = onnxruntime.SessionOptions()
    options.register_custom_ops_library(strida.onnx.library_path())
    session = onnxruntime.InferenceSession(STORED / "version_1.onnx", options)
    stored = np.load(STORED / "version_1.npz")
    results = session.run(None, {x.name: stored[x.name] for x in session.get_inputs()})
    for index, result in enumerate(results):
        np.testing.assert_allclose(result, stored[f"y{index}"], rtol=1e-5, atol=1e-5)


train_a_sparse_layer()
run_an_exported_model()
print(f"strida {strida.__version__} is right, from {Path(strida.__file__).parent}")
