import torch

from ._case import Case, constant, option, variable


def draw_rois(s):
    """With two bins of two samples, no sample is rounded, and so no maximum turns on rounding."""
    low, size = torch.randint(4 * s.k, (s.n, 2)) / 4, torch.randint(1, 2 * s.k, (s.n, 2))
    return torch.cat([torch.randint(2, (s.n, 1)), low, low + size], 1)


image = variable(lambda s: torch.rand(s.k, 4 * s.c, 2 * s.k, 2 * s.k + 1))
rois = constant(draw_rois)
turned = constant(lambda s: torch.cat([draw_rois(s), torch.rand(s.n, 1)], 1))
offset = variable(lambda s: torch.randn(s.n, 2, 2, 1))
side = option(lambda s: torch.tensor(s.k))
scale = option(lambda s: torch.tensor(1 / s.k))


def with_computed_options(ops, x, rois, turned, side, scale):
    by_width = x.shape[3] / 8
    return [
        ops.roi_align(x, [rois[:, 1:], rois[1:, 1:]], (side, 2), by_width, side),
        ops.roi_align(x, rois, side, by_width, pool_mode="max"),
        ops.roi_align_rotated(x, turned, side, scale),
        ops.ps_roi_align(x, rois, 2, by_width),
        ops.ps_roi_pool(x, rois, 2, by_width),
        ops.roi_pool(x, rois, side, by_width, "mmcv"),
    ]


CASES = {
    "roi_align": Case(
        lambda ops, *given: ops.roi_align(*given, 2), image, rois, peer="torchvision.ops"
    ),
    "roi_maxima": Case(
        lambda ops, *given: ops.roi_align(*given, 2, 1.0, 2, pool_mode="max"),
        image,
        rois,
        derivatives=1,
    ),
    "ps_roi_align": Case(
        lambda ops, *given: ops.ps_roi_align(*given, (2, 1)), image, rois, peer="torchvision.ops"
    ),
    "roi_align_rotated": Case(
        lambda ops, *given: ops.roi_align_rotated(*given, 2, 1.0, 2), image, turned, peer="mmcv.ops"
    ),
    "ps_roi_pool": Case(lambda ops, *given: ops.ps_roi_pool(*given, 2), image, rois),
    "roi_pool": Case(
        lambda ops, *given: ops.roi_pool(*given, 2),
        image,
        rois,
        peer="torchvision.ops",
        derivatives=1,
    ),
    "deform_roi_pool": Case(
        lambda ops, *given: ops.deform_roi_pool(*given, (2, 1), 1.0, 2),
        image,
        rois,
        offset,
        derivatives=1,
        vmaps=False,
    ),
    "PSROIPool": Case(
        lambda pool, x, rois: pool(x[:, :4], rois.t()[None]),
        image,
        rois,
        layer=lambda ops: ops.PSROIPool(2, 2, 0.5, 2, 1),
    ),
    "rois_with_computed_options": Case(with_computed_options, image, rois, turned, side, scale),
}
