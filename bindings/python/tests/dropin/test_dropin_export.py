"""Models export to ONNX through the stand-ins, and then serve inputs of other sizes."""

import pytest
import torch
from entries import MEMBERS
from exporting import check_runs_like, exported, exported_by_tracing, session_of
from torch import nn

pytestmark = pytest.mark.filterwarnings(
    "ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning", "ignore::FutureWarning"
)

MMCV, SPCONV = MEMBERS["mmcv._ext"], MEMBERS["spconv.pytorch"]


class Voxels(torch.autograd.Function):
    @staticmethod
    def forward(ctx, points):
        outs = points.new_zeros(99, 2, 4), *(points.new_zeros(x).int() for x in ((99, 3), 99))
        count, grid = torch.zeros((), dtype=torch.int64), ([1.0, 1, 1], [0.0, 0, 0, 6, 6, 6])
        MMCV["hard_voxelize_forward"](points, *map(torch.tensor, grid), *outs, count, 2, 99)
        return tuple(x[:count] for x in outs)


class Second(nn.Module):
    """As in mmdetection3d, the last voxel tells the size of the batch."""

    def __init__(self):
        super().__init__()
        self.middle, self.head = SPCONV["SparseConv3d"](4, 3, 3, 2, 1), nn.Conv2d(9, 2, 3)

    def forward(self, points):
        voxels, cells, counts = Voxels.apply(points)
        cells, means = nn.functional.pad(cells, (1, 0)), voxels.sum(1) / counts[:, None]
        x = SPCONV["SparseConvTensor"](means, cells, [6, 6, 6], cells[-1, 0] + 1)
        return self.head(self.middle(x).dense().flatten(1, 2))


def test_a_detector_from_raw_points():
    model = Second().requires_grad_(False)
    session = session_of(exported(model, [6 * torch.rand(30, 4)], [(0,)]))
    for count in 5, 400:
        check_runs_like(session, model, [6 * torch.rand(count, 4)])


@pytest.mark.parametrize("export", [exported, exported_by_tracing])
def test_attention_on_other_levels(export):
    def attention(*given):
        return MMCV["ms_deform_attn_forward"](*given, im2col_step=64)

    def inputs(*levels):
        pixels = [h * w for h, w in levels]
        points = torch.rand(1, 5, 2, 2, 3, 2), torch.rand(1, 5, 2, 2, 3)
        starts = torch.tensor([0, pixels[0]])
        return [torch.rand(1, sum(pixels), 2, 4), torch.tensor(levels), starts, *points]

    session = session_of(export(attention, inputs((3, 4), (2, 2)), [(1,), (), (), (), ()]))
    check_runs_like(session, attention, inputs((7, 5), (4, 3)))


@pytest.mark.parametrize("export", [exported, exported_by_tracing])
def test_a_point_transformers_attention_is_one_node(export):
    """As Point Transformer V3 calls it."""

    def attention(features, ends):
        packed = MEMBERS["flash_attn"]["flash_attn_varlen_qkvpacked_func"]
        qkv = features.reshape(-1, 3, 2, 16)
        return packed(qkv, ends, max_seqlen=48, dropout_p=0, softmax_scale=0.2).reshape(-1, 32)

    def inputs(*ends):
        return [torch.randn(ends[-1], 96), torch.tensor(ends, dtype=torch.int32)]

    model = export(attention, inputs(0, 4, 9), [(0,), (0,)])
    assert [x.op_type for x in model.graph.node if x.domain == "ai.strida"] == ["varlen_attn"]
    check_runs_like(session_of(model), attention, inputs(0, 48, 96, 96, 113))
