"""The operators of each family as a model calls them, for the tests of devices, streams and graphs.

Every input is a multiple of 1/64, so that no search or suppression turns on rounding.
"""

from functools import partial

import strida.torch as ops
import strida.torch.spconv as spconv
import torch
from torch.utils._pytree import tree_leaves

CUBES = [0.125] * 3, [0.0, 0.0, 0.0, 1.0, 1.0, 1.0]
LEVELS = [(2, 2), (1, 2)]


def sampling(image, grid, volume, lattice, value, locations, weights, theta):
    return [
        ops.grid_sample(image, grid),
        ops.grid_sample(image, grid, "bicubic", "reflection"),
        ops.grid_sample(volume, lattice),
        ops.multi_scale_deformable_attn(value, LEVELS, locations, weights),
        ops.affine_grid(theta, (2, 1, 5, 6)),
    ]


def resizing(image, volume):
    return [
        ops.interpolate(image, (9, 20), mode="bicubic"),
        ops.interpolate(image, (5, 7), mode="bilinear", antialias=True),
        ops.interpolate(image, (24, 28)),
        ops.interpolate(volume, (2, 3, 4), mode="area"),
        ops.interpolate(volume, (5, 6, 7), mode="trilinear"),
    ]


def regions(image, images, corners):
    low, size = (16 * x for x in corners.detach().chunk(2, 1))
    rois = torch.cat([images.to(low.dtype), low.floor() / 4, low.floor() / 4 + size.floor() + 1], 1)
    return [
        ops.roi_align(image, rois, 2),
        ops.roi_align(image, rois, 2, 1.0, 2, pool_mode="max"),
        ops.ps_roi_align(image, rois, 2, 1.0, 2),
        ops.ps_roi_pool(image, rois, 2),
        ops.roi_align_rotated(image, torch.cat([rois, size[:, :1] / 9], 1), 2, 1.0, 2),
    ]


def boxes(first, second, points):
    a, b = first + 1, second + 1
    upright = [torch.cat([x[:, :2], x[:, :2] + x[:, 3:5]], 1) for x in (a, b)]
    turned = [torch.cat([x[:, :2], x[:, 3:5], x[:, 6:]], 1) for x in (a, b)]
    coded = [torch.cat([x[:, :2], 9 * x[:, 3:5], x[:, 6:]], 1).mT[None] for x in (a, b)]
    return [
        ops.box_iou(*upright),
        ops.box_iou_rotated(*(x.detach() for x in turned)),
        ops.diff_iou_rotated_2d(*turned),
        ops.diff_iou_rotated_3d(a[None], b[None]),
        ops.boxes_iou3d(a.detach(), b.detach()),
        ops.bev_iou(a.detach(), b.detach()),
        ops.rotated_box_encode(*coded, [1.0] * 5),
        ops.points_in_boxes_all(3 * points, a[None]),
        ops.points_in_boxes_part(3 * points, a[None]),
    ]


def points(cloud, queries, features, weights):
    balls = ops.ball_query(0, 0.3, 8, cloud, queries)
    distances, three = ops.three_nn(queries, cloud)
    farthest = ops.furthest_point_sample(cloud, 20)
    return [
        ops.knn(5, cloud, queries),
        ops.grouping_operation(features, balls),
        ops.gather_points(features, farthest),
        ops.three_interpolate(features, three, weights.detach()),
        distances,
    ]


def groups(rows, index, cells, depth, pixels):
    return [
        ops.scatter_mean(rows, index, 0, dim_size=12),
        ops.scatter_max(rows, index, 0, dim_size=12),
        ops.bev_pool(rows, cells, 2, 2, 2, 2),
        ops.bev_pool_v2(depth, pixels, index, index // 2, index.flip(0), (1, 1, 3, 4, 5)),
        ops.voxelization(rows.detach(), *CUBES, -1, -1),
    ]


def products(image, offset, mask, weight, left, right):
    return [ops.deform_conv2d(image, 4 * offset - 2, weight, mask=mask), ops.matmul(left, right)]


def ranking(image):
    """Python has only the records of these."""
    return [
        torch.ops.strida.max_pool2d(image, [3, 3], [1, 1], [1, 1]),
        torch.ops.strida.topk(image.detach().flatten(1), 99, False),
    ]


def suppression(solids, scores, labels):
    solids = torch.cat([9 * solids[:, :2], solids[:, 2:] + 1], 1).detach()
    upright = torch.cat([solids[:, :2], solids[:, :2] + solids[:, 3:5]], 1)
    return [
        ops.batched_nms(upright, scores, labels, 0.3),
        ops.nms_rotated(torch.cat([solids[:, :2], solids[:, 3:6]], 1), scores, 0.3)[1],
        ops.nms3d(solids, scores, 0.3),
        ops.nms3d_normal(solids, scores, 0.3),
        ops.circle_nms(solids[:, :3], 1),
    ]


def voxels(scan, cells):
    return [
        ops.voxelization(scan, *CUBES, 3, 100),
        ops.voxel_mean(scan, *CUBES),
        ops.dynamic_scatter(scan, cells, "max"),
        ops.segment_csr(scan, cells[:9, 0].cumsum(0), reduce="mean"),
    ]


def sparse(scan, near, down, up):
    def convolve(layer, weight, x):
        return torch.func.functional_call(layer, {"weight": weight - 0.5}, x)

    features, cells, _ = ops.voxel_mean(scan, *CUBES, 2)
    x = spconv.SparseConvTensor(features, torch.nn.functional.pad(cells, (1, 0)), [8] * 3, 1)
    y = convolve(spconv.SubMConv3d(4, 20, 3, bias=False), near, x)
    y = convolve(spconv.SparseConv3d(20, 8, 2, 2, bias=False, indice_key=1), down, y)
    y = convolve(spconv.SparseInverseConv3d(8, 4, 2, 1, bias=False), up, y)
    return [y.dense(), spconv.SparseMaxPool3d(2)(x).dense()]


def below(count, *shape):
    return partial(torch.randint, count, shape)


IMAGE, VOLUME = (2, 8, 12, 14), (1, 2, 4, 6, 8)
ATTENTION = (1, 6, 2, 4), (1, 50, 2, 2, 3, 2), (1, 50, 2, 2, 3)
# A function, and for each argument its shape, or what draws its integers. These never wait.
QUEUED = {
    "sampling": (sampling, IMAGE, (2, 30, 30, 2), VOLUME, (1, 3, 3, 3, 3), *ATTENTION, (2, 2, 3)),
    "resizing": (resizing, IMAGE, VOLUME),
    "regions": (regions, IMAGE, below(2, 9, 1), (9, 4)),
    "boxes": (boxes, (20, 7), (20, 7), (1, 90, 3)),
    "points": (points, (2, 300, 3), (2, 40, 3), (2, 6, 300), (2, 40, 3)),
    "groups": (
        groups,
        (300, 5),
        below(12, 300),
        below(2, 300, 4),
        (1, 1, 2, 2, 3),
        (1, 1, 2, 3, 5),
    ),
    "products": (products, IMAGE, (2, 8, 11, 13), (2, 4, 11, 13), (6, 8, 2, 2), (70, 33), (33, 9)),
    "ranking": (ranking, IMAGE),
}
# These wait for the lengths of their results.
FAMILIES = QUEUED | {
    "suppression": (suppression, (200, 7), (200,), below(3, 200)),
    "voxels": (voxels, (400, 4), below(5, 400, 3)),
    "sparse": (sparse, (300, 4), (20, 3, 3, 3, 4), (8, 2, 2, 2, 20), (4, 2, 2, 2, 8)),
}


def inputs_of(family, device="cpu"):
    return [
        (kind() if callable(kind) else torch.randint(64, kind) / 64).to(device)
        for kind in FAMILIES[family][1:]
    ]


def both_passes(family, inputs):
    """The results, and then the gradients that they have."""
    given = [x.detach().requires_grad_(x.is_floating_point()) for x in inputs]
    outputs = tree_leaves(FAMILIES[family][0](*given))
    losses = [y.square().sum() for y in outputs if y.requires_grad]
    leaves = [x for x in given if x.requires_grad]
    gradients = torch.autograd.grad(losses, leaves, allow_unused=True) if losses else []
    return [x.detach() for x in (*outputs, *gradients) if x is not None]
