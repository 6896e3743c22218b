"""Small forms of published models, from their packages' own configurations and layers.

Run as a program, it stores each one's losses and outputs in the file that it is given.
"""

import sys
from importlib import import_module
from pathlib import Path

import mmcv
import numpy as np
import torch
from mmengine import Config
from mmengine.registry import init_default_scope
from mmengine.structures import InstanceData
from torch.utils._pytree import tree_leaves

mmcv.__version__ = "2.1.0"  # The real build is 2.2.0, which mmdet refuses by its number alone.


def built(package, config, changes):
    folder = Path(import_module(package).__file__).parent / ".mim/configs"
    settings = Config.fromfile(folder / f"{config}.py")
    settings.merge_from_dict({f"model.{key}": value for key, value in changes.items()})
    init_default_scope(package)
    torch.manual_seed(0)
    return import_module(f"{package}.registry").MODELS.build(settings.model)


def detector_results(model, batch, head):
    """The losses of a training step, and then what its `head` predicts."""
    for module in model.modules():
        if isinstance(module, torch.nn.modules.batchnorm._BatchNorm):
            module.momentum = 1.0  # Statistics that fit keep the signal from fading.
    losses = model(**model.data_preprocessor(batch(), True), mode="loss")
    if "strida.dropin" in sys.modules:  # The real spconv has no backward pass on a CPU.
        model.parse_losses(losses)[0].backward()
        gradients = [x.grad for x in model.parameters() if x.grad is not None]
        assert all(x.isfinite().all() for x in gradients) and gradients[0].any()
    outputs = []
    head.register_forward_hook(lambda module, inputs, result: outputs.extend(tree_leaves(result)))
    with torch.no_grad():
        (sample,) = model.eval().test_step(batch())
    found = sample.get("pred_instances_3d") or sample.pred_instances
    assert len(found) > 0 and outputs
    return [*tree_leaves(losses), *outputs]


def image_detector(config, changes):
    from mmdet.testing import demo_mm_inputs

    small = {"backbone.base_channels": 8, "backbone.init_cfg": None}
    return (
        built("mmdet", config, small | {"neck.in_channels": [32, 64, 128, 256]} | changes),
        lambda: demo_mm_inputs(1, [[3, 96, 128]], num_items=[2], with_mask=True),
    )


def mask_rcnn():
    few = {"train_cfg.rcnn.sampler.num": 8, "test_cfg.rpn.max_per_img": 8}
    few |= {"test_cfg.rcnn.score_thr": 0, "test_cfg.rcnn.max_per_img": 4}
    model, batch = image_detector("mask_rcnn/mask-rcnn_r50_fpn_1x_coco", few)
    return detector_results(model, batch, model.roi_head.mask_head)


def deformable_fcos():
    config = "fcos/fcos_r50-dcn-caffe_fpn_gn-head-center-normbbox-centeronreg-giou_1x_coco"
    model, batch = image_detector(config, {"bbox_head.stacked_convs": 1})
    for name, weight in model.named_parameters():
        if name.endswith("conv_offset.weight"):
            torch.nn.init.normal_(weight, std=1e-3)  # Larger ones amplify rounding in each layer.
    return detector_results(model, batch, model.bbox_head)


def scan_of(boxes, count, labels):
    """Points within 6.4 of (6.4, 0), of which a tenth are about the first box."""
    from mmdet3d.structures import Det3DDataSample, PointData

    generator = np.random.default_rng(0)
    points = generator.uniform([0, -6.4, -2, 0], [12.8, 6.4, 0, 1], (count, 4))
    points[::10, :3] = generator.normal(boxes.gravity_center[0].numpy(), 0.3, (count // 10, 3))
    sample = Det3DDataSample(metainfo={"box_type_3d": type(boxes)})
    sample.gt_instances_3d = InstanceData(bboxes_3d=boxes.clone(), labels_3d=torch.tensor([0]))
    is_inside = torch.arange(count) % 10 == 0
    classes = torch.where(is_inside, 0, labels)
    sample.gt_pts_seg = PointData(pts_semantic_mask=classes, pts_instance_mask=is_inside.long())
    return {"inputs": {"points": [torch.tensor(points).float()]}, "data_samples": [sample]}


def second():
    from mmdet3d.structures import LiDARInstance3DBoxes

    near = {
        "data_preprocessor.voxel_layer.point_cloud_range": [0, -6.4, -3, 12.8, 6.4, 1],
        "middle_encoder.sparse_shape": [41, 256, 256],
        "bbox_head.anchor_generator.ranges": [[0, -6.4, -1.78, 12.8, 6.4, -1.78]],
    }
    model = built("mmdet3d", "second/second_hv_secfpn_8xb6-80e_kitti-3d-car", near)
    assert "mmcv" not in type(model.middle_encoder.conv_input[0]).__module__  # its fallback
    car = LiDARInstance3DBoxes([[6, 1, -1.78, 3.9, 1.6, 1.56, 0.1]])
    return detector_results(model, lambda: scan_of(car, 1000, 1), model.bbox_head)


def votenet():
    from mmdet3d.structures import DepthInstance3DBoxes

    few = {
        "backbone.num_points": (256, 128, 64, 32),
        "bbox_head.vote_aggregation_cfg.num_point": 16,
    }
    model = built("mmdet3d", "votenet/votenet_8xb8_scannet-3d", few | {"test_cfg.score_thr": 0})
    table = DepthInstance3DBoxes([[6, 1, -1.5, 2, 2, 1]], box_dim=6, with_yaw=False)
    return detector_results(model, lambda: scan_of(table, 4000, 18), model.bbox_head.conv_pred)


def geometric():
    """PointNet++'s set abstraction, and DGCNN's layer, beside searches by brute force."""
    import torch_geometric.nn as nn

    torch.manual_seed(0)
    pos, batch = torch.rand(60, 3), torch.arange(60) // 30
    apart = (batch[:, None] != batch) * 1e9
    picked = nn.fps(pos, batch, 0.25)
    row, col = nn.radius(pos, pos[picked], 0.4, batch, batch[picked], max_num_neighbors=64)
    near = (torch.cdist(pos, pos) + apart)[picked] < 0.4
    assert len(picked) == 16 and torch.equal(torch.stack([row, col], 1), near.nonzero())
    abstraction, edge = nn.PointNetConv(nn.MLP([3, 8])), nn.DynamicEdgeConv(nn.MLP([16, 4]), 5)
    x = abstraction(None, pos, nn.radius_graph(pos, 0.4, batch))
    nearest = (torch.cdist(x, x) + apart).topk(5, largest=False).indices
    pairs = torch.cat([x[:, None].expand(-1, 5, -1), x[nearest] - x[:, None]], 2)
    torch.testing.assert_close(out := edge(x, batch), edge.nn(pairs).amax(1))
    out.sum().backward()
    assert abstraction.local_nn.lins[0].weight.grad.any()
    return [out]


if __name__ == "__main__":
    torch.set_num_threads(1)  # spconv's kernels race.
    file, *names = sys.argv[1:]
    torch.save({name: globals()[name]() for name in names}, file)
