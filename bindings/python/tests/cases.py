"""Each operator as a function of its differentiable inputs, on small inputs in double."""

from functools import partial

import formulas
import strida.torch as ops
import torch

WEIGHT = [2.0, 2.0, 1.0, 1.0, 0.3]  # The last is not a float32.
ROIS = torch.tensor([[0, 1, 0, 4, 3], [1, 0, 1, 5, 4.0]], dtype=torch.float64)
INDICES = torch.tensor([[0, 0, 0, 1], [0, 1, 2, 0], [2, 1, 1, 0], [1, 1, 0, 3]])
CUBES = [0.5, 0.5, 1.0], [0.0, 0.0, 0.0, 1.0, 1.0, 1.0]
LEVELS = [(2, 2), (1, 2)]


def cases(library=ops, convert=lambda x: x):
    """`convert` moves a tensor to a device, or makes an array of it."""
    torch.manual_seed(0)
    rand = partial(torch.rand, dtype=torch.float64)
    coded, upright = formulas.random_boxes(3).double(), formulas.scattered_boxes(3, 9).double()
    rois, turned = convert(ROIS), convert(torch.cat([ROIS, ROIS[:, 1:2]], 1))
    indices = convert(INDICES)
    triples, shares = convert(INDICES[None, :, :3]), convert(rand(1, 4, 3))
    solids = formulas.solid_boxes(6, 1).double().view(2, 1, 3, 7)
    table = {
        "grid_sample": (library.grid_sample, [rand(2, 2, 3, 4), rand(2, 2, 3, 2)]),
        "volume": (library.grid_sample, [rand(1, 2, 2, 3, 2), rand(1, 1, 2, 2, 3)]),
        "affine_grid": (lambda theta: library.affine_grid(theta, (1, 1, 2, 3)), [rand(1, 2, 3)]),
        "attention": (
            lambda v, *rest: library.multi_scale_deformable_attn(v, LEVELS, *rest),
            [rand(1, 6, 2, 2), rand(1, 2, 2, 2, 1, 2), rand(1, 2, 2, 2, 1)],
        ),
        "cubic_grid": (
            lambda x, grid: library.grid_sample(x, grid, "bicubic", "reflection"),
            [rand(1, 2, 3, 4), 3 * rand(1, 1, 3, 2)],
        ),
        "uneven_attention": (
            lambda v, *rest: library.multi_scale_deformable_attn(v, LEVELS, *rest, [2, 1]),
            [rand(1, 6, 1, 2), rand(1, 2, 1, 3, 2), rand(1, 2, 1, 3)],
        ),
        "line": (lambda x: library.interpolate(x, 5, mode="linear"), [rand(2, 1, 3)]),
        "area": (lambda x: library.interpolate(x, (2, 1, 3), mode="area"), [rand(1, 1, 3, 2, 2)]),
        "bicubic": (lambda x: library.upsample_bicubic2d(x, (5, 3)), [rand(1, 2, 3, 4)]),
        "interpolate": (
            lambda x: library.interpolate(x, None, (0.5, 0.8), "bilinear", antialias=True),
            [rand(1, 1, 7, 4)],
        ),
        "ps_roi_pool": (lambda x: library.ps_roi_pool(x, rois, 2), [rand(2, 4, 5, 6)]),
        "roi_align": (lambda x: library.roi_align(x, rois, 2), [rand(2, 1, 5, 6)]),
        "ps_roi_align": (lambda x: library.ps_roi_align(x, rois, (2, 1)), [rand(2, 2, 5, 6)]),
        "rotated": (lambda x: library.roi_align_rotated(x, turned, 2, 1), [rand(2, 1, 5, 6)]),
        "voxel_mean": (lambda x: library.voxel_mean(x, *CUBES)[0], [rand(9, 4)]),
        "voxelization": (lambda x: library.voxelization(x, *CUBES, 2)[0], [rand(9, 4)]),
        "box_iou": (library.box_iou, [upright, upright + 0.3]),
        "batched_iou": (library.box_iou, [upright[:, None, None], upright + rand(2, 1, 1)]),
        "roi_maxima": (
            lambda x: library.roi_align(x, rois, 2, pool_mode="max"),
            [rand(2, 1, 5, 6)],
        ),
        "encode": (lambda a, b: library.rotated_box_encode(a, b, WEIGHT), [coded, coded + 3]),
        "decode": (lambda a, d: library.rotated_box_decode(a, d, WEIGHT), [coded, rand(1, 5, 3)]),
        "grouping": (lambda x: library.grouping_operation(x, triples), [rand(1, 2, 3)]),
        "blending": (lambda x: library.three_interpolate(x, triples, shares), [rand(1, 2, 3)]),
        "solid_pairs": (library.diff_iou_rotated_3d, [*solids]),
        "rotated_pairs": (library.diff_iou_rotated_2d, [*solids[..., [0, 1, 3, 4, 6]]]),
        "sparse": (
            lambda v: library.sparse_max_pool3d_coo(indices, v, (2, 4, 4, 4), 3, 2, 1)[1],
            [rand(4, 3)],
        ),
    }
    return {name: (call, [convert(x) for x in inputs]) for name, (call, inputs) in table.items()}


EVERY = list(cases())
FIRST_ORDER = [
    "box_iou",
    "batched_iou",
    "roi_maxima",
    "encode",
    "decode",
    "sparse",
    "solid_pairs",
    "rotated_pairs",
]
EVERY_ORDER = [name for name in EVERY if name not in FIRST_ORDER]
# The lengths of their results depend on the inputs' values.
VOXELS = ["voxel_mean", "voxelization"]


def case(name, device="cpu", requires_grad=True):
    function, inputs = cases(convert=lambda x: x.to(device))[name]
    return function, tuple(x.clone().requires_grad_(requires_grad) for x in inputs)
