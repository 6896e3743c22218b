"""Voxels, the bird's-eye view, and ranks."""

import io

import numpy as np
import pytest
import torch
from entries import MEMBERS, both_passes, covers, filling, ints, only_backward
from torch.testing import assert_close

SIZE, RANGE = [1.0, 2, 4], [0.0, 0, 0, 4, 4, 4]
POINTS = [[3.5, 3, 1, 7], [0.5, 1, 1, 8], [9, 1, 1, 0], [3.1, 2.5, 2, 9], [3.2, 2.5, 2, 6]]
VOXELS = [[POINTS[0], POINTS[3]], [POINTS[1], [0] * 4]]


def voxelize(entry, points):
    """With buffers for three voxels of two points."""
    outs = points.new_zeros(3, 2, 4), *(points.new_zeros(x, dtype=torch.int32) for x in ((3, 3), 3))
    count = torch.zeros((), dtype=torch.int64, device="cpu")
    grid = (torch.tensor(x, device="cpu") for x in (SIZE, RANGE))
    entry(points, *grid, *outs, count, max_points=2, max_voxels=3, NDim=3, deterministic=True)
    return [x[:count] for x in outs]


@covers("mmcv._ext", "dynamic_voxelize_forward hard_voxelize_forward")
def test_voxelization(ext, device):
    points, cells = torch.tensor(POINTS), ints([[0, 1, 3], [0, 0, 0], [-1] * 3])
    expected = [torch.tensor(VOXELS), cells[:2], ints([2, 1])]
    assert_close(voxelize(ext.hard_voxelize_forward, points), expected)
    with filling(cells[[0, 1, 2, 0, 0]]) as coors:
        ext.dynamic_voxelize_forward(points, torch.tensor(SIZE), torch.tensor(RANGE), coors, NDim=3)


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:.*deprecated")
def test_a_trace_sees_the_buffers_filled():
    def voxels_of(points):
        return tuple(voxelize(MEMBERS["mmcv._ext"]["hard_voxelize_forward"], points))

    points, stored = torch.tensor(POINTS), io.BytesIO()
    torch.jit.save(torch.jit.trace(voxels_of, points[1:3], check_trace=False), stored)
    assert_close(torch.jit.load(io.BytesIO(stored.getvalue()))(points), voxels_of(points))


@covers("mmcv._ext", "dynamic_point_to_voxel_backward dynamic_point_to_voxel_forward")
@pytest.mark.parametrize(
    ("name", "reduce"), [("max", torch.amax), ("sum", torch.sum), ("mean", torch.mean)]
)
def test_dynamic_scatter(ext, device, name, reduce):
    feats, coors = torch.randn(4, 5), ints([[0, 2, 1], [0, -1, 1], [0, 1, 5], [0, 2, 1]])
    out, d_out, d_feats = both_passes(lambda x: torch.stack([x[2], reduce(x[::3], 0)]), feats)
    found = ext.dynamic_point_to_voxel_forward(feats, coors, name)
    assert_close(found, [out, coors[[2, 0]], ints([1, -1, 0, 1]), ints([1, 2])])
    with filling(d_feats) as backward, only_backward():
        ext.dynamic_point_to_voxel_backward(backward, d_out, feats, out, *found[2:], name)


@covers("bev_pool_ext", "bev_pool_backward bev_pool_forward")
def test_bev_pool(ext, device):
    x, cells = torch.rand(3, 6), ints([[0, 4, 2, 1], [0, 4, 2, 1], [3, 1, 0, 0]])
    h, w, d, batch = cells.T
    grid = torch.zeros(2, 3, 4, 5, 6)
    out, d_out, d_x = both_passes(lambda x: grid.index_put((batch, d, h, w), x, True), x)
    given = cells, ints([2, 1]), ints([0, 2]), 2, torch.tensor(3), 4, 5
    assert_close(ext.bev_pool_forward(x, *given), out, check_stride=True)
    with only_backward():
        assert_close(ext.bev_pool_backward(d_out, *given), d_x)


@covers("ingroup_inds_cuda", "forward")
def test_ingroup_inds(ext, device):
    with filling(torch.tensor([0, 0, 1, 2])) as ranks:
        ext.forward(torch.tensor([5, 2, 5, 5]), ranks)


def test_spconvs_voxel_generator():
    generator = MEMBERS["spconv.utils"]["Point2VoxelCPU3d"](
        vsize_xyz=SIZE,
        coors_range_xyz=np.float32(RANGE),
        num_point_features=4,
        max_num_points_per_voxel=2,
        max_num_voxels=3,
    )
    backward = np.float32(POINTS[::-1])[::-1]
    backward.flags.writeable = False
    points = MEMBERS["cumm.tensorview"]["from_numpy"](backward)
    expected = [np.float32(VOXELS), np.int32([[0, 1, 3], [0, 0, 0]]), np.int32([2, 1])]
    assert_close([x.numpy() for x in generator.point_to_voxel(points)], expected)
    assert_close(
        generator.point_to_voxel_empty_mean(points)[0].numpy_view()[1, 1], backward[1].copy()
    )
