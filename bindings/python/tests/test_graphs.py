"""Every public function and module, through each way of making a graph, and then on other input.

The example has other sizes, strides and values than the later calls, and tensors hold some of the
sizes. test_sparse_graphs.py does the same for the sparse operators.
"""

import inspect
import re
import sys

import formulas
import pytest
import strida.torch as ops
import torch
from exporting import Wrapped, check_runs_like, exported, exported_by_tracing, session_of
from torch.testing import assert_close

pytestmark = pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:.*deprecated")

BOUNDS = [0.0, 0.0, 0.0, 1.0, 1.0, 1.0]


class Groups:
    dynamic = [(0, 1, 2), (0, 1, 2), (0,), (0,), (0, 1), (0,), ()]

    def inputs(self, rows, other):
        """The example's index is expanded, and its cells are small."""
        x, count = torch.randn(rows, other, other + 1), other + 2
        index = torch.randint(count, (rows,))
        full = (
            index.clone()[:, None, None].expand_as(x)
            if other == 2
            else torch.randint(count, x.shape)
        )
        offsets = torch.randint(rows + 1, (other, count)).sort().values
        cells, stamps = torch.randint(-1, other**2, (rows, 4)), torch.randint(2**62, (rows,))
        return [x, full, index, cells, offsets, stamps, torch.tensor(count)]

    def __call__(self, x, full, index, cells, offsets, stamps, count):
        rows, grid = x.flatten(1), cells.abs() % count
        lifted = x[None, None, None]
        return [
            ops.scatter_mean(x, index, 0, dim_size=9),
            ops.scatter_sum(x, full, 0, dim_size=9),
            ops.scatter_add(x, full[:, :, 0], 0, dim_size=count),
            ops.scatter_max(x, full, 1, dim_size=x.shape[1] + 2),
            ops.scatter_min(x, full[:, :1], -1),
            ops.scatter_mul(x, full, 0, dim_size=count),
            ops.scatter(x.permute(1, 0, 2), index, 1, reduce="max"),
            ops.scatter_mean(x, full, 0, x.new_ones(9, *x.shape[1:])),
            ops.scatter_max(x, index, 0, x.new_zeros(9, *x.shape[1:])),
            ops.scatter_mean(-stamps, index, dim_size=count),
            ops.scatter_min(stamps.int(), index),
            ops.segment_csr(x, offsets[0], reduce="mean"),
            ops.segment_csr(x.transpose(0, 1), offsets, reduce="max"),
            ops.segment_csr(-stamps, offsets[1], reduce="mean"),
            ops.dynamic_scatter(rows, cells, "sum"),
            ops.DynamicScatter([1, 1, 1], BOUNDS, True)(rows, cells[:, 1:].int()),
            ops.bev_pool(rows, grid, count, count, count + 1, x.shape[1] + 2),
            ops.bev_pool_v2(
                lifted[:, 0],
                lifted[:, 0],
                index * 0,
                index * 0,
                index,
                (1, 1, 2, count, x.shape[2]),
            ),
        ]


class Points:
    dynamic = [(0,), (0, 1), (0,), (0,), (0,), (), (), ()]

    def inputs(self, rows, other):
        def counts(total):
            return torch.randint(other, (total,)).bincount(minlength=other)

        points, queries = torch.rand(rows, 3), torch.rand(rows + other, 3)
        sizes = torch.tensor(other), torch.full((3,), 0.9 / other), torch.tensor(1 / other)
        return [
            points,
            torch.rand(rows, other),
            queries,
            counts(rows),
            counts(len(queries)),
            *sizes,
        ]

    def __call__(self, points, features, queries, counts, query_counts, k, size, radius):
        stacks, clouds = (counts, query_counts), (points[None], queries[None])
        balls = ops.ball_query(0, radius, k, points, queries, *stacks)
        distances, three = ops.three_nn(queries, points, *stacks[::-1])
        chosen = ops.furthest_point_sample(clouds[0], k)
        return [
            balls,
            ops.grouping_operation(features, balls, *stacks),
            ops.grouping_operation(features, ops.knn(k, points, queries, False, *stacks)),
            ops.three_interpolate(features, three, 1 / (1 + distances)),
            ops.gather_points(features.t()[None], chosen),
            ops.furthest_point_sample(points, queries.shape[0] // 2, counts),
            ops.knn(features.shape[1], clouds[0].transpose(1, 2), transposed=True),
            ops.QueryAndGroup(0.4, 3, normalize_xyz=True)(*clouds, features.t()[None]),
            ops.QueryAndGroup(None, 2)(*clouds),
            ops.voxelization(points, size, BOUNDS, k, k + 2),
            ops.voxelization(points, [radius, 0.5, 0.3], BOUNDS, -1),
            ops.voxel_mean(points, [0.3] * 3, BOUNDS, max_voxels=points.shape[0] // 2, sorted=True),
        ]


class Boxes:
    dynamic = [(0,), (0,), (0,), (), ()]

    def inputs(self, rows, other):
        solids = formulas.solid_boxes(rows, 3), formulas.solid_boxes(other + 1, 3)
        return [*solids, torch.rand(rows), torch.tensor(other), torch.tensor(0.5 / other)]

    def __call__(self, solids, others, scores, count, threshold):
        turned, other_turned = (x[:, [0, 1, 3, 4, 6]] for x in (solids, others))
        upright = torch.cat([solids[:, :2], solids[:, :2] + solids[:, 3:5]], 1)
        coded = ops.centres_to_corners(turned.t()[None])
        weight = threshold.expand(5)
        return [
            ops.box_iou(upright, other_turned[:, :4].abs(), "cxcywh"),
            ops.box_iou(upright[:, None], upright[None]),
            ops.box_iou_rotated(turned, other_turned),
            ops.nms(upright, scores, threshold),
            ops.batched_nms(upright, scores, (2 * scores).floor(), 0.1),
            ops.nms_rotated(turned, scores, threshold, scores.round().long(), clockwise=False),
            ops.rotated_box_encode(coded, coded + 1, weight),
            ops.corners_to_centres(ops.rotated_box_decode(coded, coded / 50, [1, 1, 2, 2, 0.3])),
            ops.boxes_iou3d(solids, others),
            ops.bev_iou(solids, others),
            ops.diff_iou_rotated_2d(turned[None], turned[None] + 0.1),
            ops.diff_iou_rotated_3d(solids, solids + 0.1),
            ops.nms3d(solids, scores, threshold),
            ops.nms3d_normal(solids, (scores * 2**60).long(), 0.1),
            ops.circle_nms(torch.cat([solids[:, :2], scores[:, None]], 1), threshold, count),
            ops.circle_nms(solids[:, :3], 0.1),
            ops.points_in_boxes_part(solids[None, :, :3], others[None]),
            ops.points_in_boxes_all(solids[None, :, :3], solids[None]),
        ]


class Images(torch.nn.Module):
    dynamic = [(0, 2, 3), (0,), (), ()]

    def __init__(self):
        super().__init__()
        self.plain, self.masked = ops.DeformConv2d(4, 2, 1), ops.ModulatedDeformConv2d(4, 2, 1)
        self.packs = torch.nn.Sequential(
            ops.DeformConv2dPack(4, 2, 3, padding=1), ops.ModulatedDeformConv2dPack(2, 2, 3, 2, 1)
        )
        for parameter in self.requires_grad_(False).parameters():
            parameter.uniform_(-0.3, 0.3)

    def inputs(self, rows, other):
        images = torch.rand(other, 4, 2 * other + 1, 3 * other + 1)
        levels = torch.tensor([images.shape[2:]])
        return [images, formulas.scattered_boxes(rows, 40), torch.tensor(other), levels]

    def forward(self, images, boxes, side, levels):
        rois = torch.cat([boxes[:, :1].round() % 2, boxes], 1)
        scale, shares = images.shape[3] / 64, images[:, :2, :2, :2].reshape(-1, 2, 2, 1, 2)
        values = images.flatten(2).transpose(1, 2).unflatten(2, (2, 2))
        places, grid = torch.stack([shares, 1 - shares], 5), images[:, :2].movedim(1, 3)
        return [
            ops.grid_sample(images, grid),
            ops.affine_grid(images[:, :2, 0, :3], (images.shape[0], 1, side, images.shape[3])),
            ops.interpolate(images, (side, 2 * images.shape[2]), mode="bilinear"),
            ops.upsample_bicubic2d(images, images.shape[:1:-1]),
            ops.multi_scale_deformable_attn(values, levels, places, shares),
            ops.roi_align(images, [boxes, boxes[1:]], (side, 2), scale, side),
            ops.roi_align(images, rois, side, scale, pool_mode="max"),
            ops.roi_align_rotated(images, torch.cat([rois, boxes[:, :1]], 1), side, 1 / side),
            ops.ps_roi_align(images, rois, 2, scale),
            ops.ps_roi_pool(images, rois, 2, scale),
            ops.PSROIPool(2, 2, 0.2, 2, 1)(images, rois.t()[None]),
            ops.deform_conv2d(images, images[:, :2], self.plain.weight, dilation=side),
            self.plain(images, images[:, :2]),
            self.masked(images, images[:, :2], images[:, 3:]),
            self.packs(images),
            ops.matmul(images[:, 0], images[0, 1].t()),
        ]


def shapes_of(family):
    return [[dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in family.dynamic]]


def traced(family, example):
    return torch.jit.trace(Wrapped(family), (example,), check_trace=False, strict=False)


def program(family, example):
    return torch.export.export(
        Wrapped(family), (example,), dynamic_shapes=shapes_of(family)
    ).module()


def compiled(family, example):
    torch.compiler.reset()
    function = torch.compile(Wrapped(family), fullgraph=True, dynamic=True, backend="aot_eager")
    function(example)
    return function


def later_inputs(family):
    for rows, other in (40, 5), (11, 3):
        inputs = family.inputs(rows, other)
        yield [x.mT.contiguous().mT if x.dim() > 1 and other == 3 else x for x in inputs]


FAMILIES = pytest.mark.parametrize("kind", [Groups, Points, Boxes, Images])


@FAMILIES
@pytest.mark.parametrize("route", [traced, program, compiled])
def test_graphs_give_the_eager_answers(kind, route):
    family = kind()
    graph = route(family, family.inputs(7, 2))
    for inputs in later_inputs(family):
        assert_close(list(graph(inputs)), Wrapped(family)(inputs))


@FAMILIES
@pytest.mark.parametrize("exporter", [exported, exported_by_tracing])
def test_onnx_gives_the_eager_answers(kind, exporter):
    family = kind()
    session = session_of(exporter(family, family.inputs(7, 2), family.dynamic))
    least = [1, 0] if exporter is exported else [1]
    for inputs in (*later_inputs(family), *(family.inputs(rows, 4) for rows in least)):
        check_runs_like(session, family, inputs)


def test_an_exported_program_takes_any_number_of_rows_and_groups():
    def inputs(rows, offsets):
        index = torch.randint(5, (rows, 3))
        return [torch.randn(rows, 3), index, torch.randint(rows + 1, (offsets,)).sort().values]

    def function(x, index, indptr):
        return ops.scatter_mean(x, index, 0, dim_size=5), ops.segment_csr(x, indptr, reduce="max")

    rows, offsets = torch.export.dims("rows", "offsets")
    shapes = [[{0: rows}, {0: rows}, {0: offsets}]]
    graph = torch.export.export(Wrapped(function), (inputs(7, 4),), dynamic_shapes=shapes).module()
    for sizes in (9, 2), (1, 1), (0, 3), (3, 0):
        given = inputs(*sizes)
        assert_close(graph(given), list(function(*given)))


def test_every_public_name_is_swept():
    not_in_graphs = {"patch", "release_workspace", "set_determinism"}
    sparse = {"MaxPool3D", "sparse_max_pool3d", "sparse_max_pool3d_coo"}
    swept = set(re.findall(r"ops\.(\w+)\(", inspect.getsource(sys.modules[__name__])))
    assert swept == set(ops.__all__) - not_in_graphs - sparse
