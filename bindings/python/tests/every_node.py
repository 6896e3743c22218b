"""The model of stored/version_1.onnx, with every node of ai.strida that 0.1.0 could export."""

import formulas
import strida.torch as ops
import strida.torch.spconv as spconv
import torch

CUBES = [0.3, 0.3, 0.3], [0.0, 0.0, 0.0, 0.9, 0.9, 0.9]


def inputs_of(rows=9, side=5):
    torch.manual_seed(rows)
    return [torch.rand(2, 4, side, side + 1), torch.rand(rows, 3), formulas.solid_boxes(rows, 3)]


DYNAMIC = [(2, 3), (0,), (0,)]


class EveryNode(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layers = spconv.SparseSequential(
            spconv.SubMConv3d(3, 2, (1, 3, 1)),
            spconv.SparseConv3d(2, 2, 2, indice_key=0),
            spconv.SparseInverseConv3d(2, 2, 2, 0),
            spconv.SparseMaxPool3d(2, 1),
            spconv.SparseConvTranspose3d(2, 2, (1, 1, 2), 2),
            spconv.SparseAvgPool3d(2),
        )

    def on_images(self, images, points, boxes):
        corners = torch.cat([3 * points[:, :2], 3 * points[:, :2] + boxes[:, 3:5]], 1)
        rois = torch.cat([points[:, :1].round(), corners], 1)
        turned, coded = boxes[:, [0, 1, 3, 4, 6]], rois.t()[None].flip(1)
        grid = ops.affine_grid(images[:, :2, 0, :3], images.shape)
        scores, labels = points[:, 0], points[:, 1].round().long()
        shares = images[:, :2, :2, :2].reshape(2, 2, 2, 1, 2)
        return [
            ops.grid_sample(images, grid, "bicubic", "border"),
            ops.interpolate(images, scale_factor=0.7, mode="bilinear"),
            ops.interpolate(images[:, :1], images.shape[:1:-1]),
            ops.roi_align(images, rois, 1, 0.9),
            ops.roi_align(images, rois, 1, pool_mode="max"),
            ops.ps_roi_pool(images, rois, 2, 0.9),
            ops.multi_scale_deformable_attn(
                images.flatten(2).mT.unflatten(2, (2, 2)),
                [images.shape[2:]],
                torch.stack([shares, 1 - shares], 5),
                shares,
            ),
            ops.deform_conv2d(images, images[:, :2], images[:, :, :1, :1]),
            ops.matmul(points.t(), boxes),
            ops.box_iou(corners, corners[:2]),
            ops.box_iou(corners[None], corners[:2]),
            ops.box_iou_rotated(turned, turned[:2]),
            ops.batched_nms(corners, scores, labels, 0.3),
            ops.rotated_box_encode(coded, coded + 1, [1, 1, 2, 2, 0.3]),
        ]

    def on_points(self, images, points, boxes):
        means, cells, _ = ops.voxel_mean(points, *CUBES)
        sites = torch.nn.functional.pad(cells, (1, 0))
        coordinates = ops.voxelization(points, *CUBES, -1).clamp(min=0)
        index, cloud = coordinates[:, 0], points[None]
        distances, three = ops.three_nn(cloud, cloud[:, :4])
        lifted = points[:, :1].reshape(1, 1, 1, -1, 1)
        sparse = spconv.SparseConvTensor(means, sites, [3, 3, 3], 1)
        one = index.new_ones(1)
        return [
            self.layers(sparse).dense(),
            (sparse + spconv.SparseConvTensor(means, sites.clone(), [3, 3, 3], 1)).features,
            ops.segment_csr(points, torch.cat([one, 3 * one])),
            ops.dynamic_scatter(points, coordinates),
            ops.grouping_operation(points, three[0], *[one * points.shape[0]] * 2),
            ops.sparse_max_pool3d_coo(sites.t(), means, (1, 3, 3, 3), 2),
            ops.scatter_mean(points, index, 0, dim_size=3),
            ops.scatter_max(points, index, 0, dim_size=3),
            ops.bev_pool(points, torch.nn.functional.pad(coordinates, (0, 1)), 1, 3, 3, 3),
            ops.bev_pool_v2(lifted, lifted, index, index, index, (1, 1, 1, 3, 1)),
            ops.furthest_point_sample(cloud, 3),
            ops.knn(2, cloud),
            ops.grouping_operation(cloud.mT, ops.ball_query(0, 0.6, 2, cloud, cloud)),
            ops.three_interpolate(cloud.mT, three, distances),
            ops.boxes_iou3d(boxes, boxes[:2]),
            ops.diff_iou_rotated_3d(boxes, boxes + 0.1),
            ops.nms3d(boxes, points[:, 0], 0.1),
            ops.points_in_boxes_part(cloud - 0.5, boxes[None]),
        ]

    def forward(self, *inputs):
        return self.on_images(*inputs), self.on_points(*inputs)
