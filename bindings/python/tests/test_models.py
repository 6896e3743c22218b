"""Whole models, with random weights, give the same outputs and gradients under patch()."""

import time

import pytest
import strida.torch as ops
import torch
from torch.testing import assert_close

torchvision = pytest.importorskip("torchvision")


def compare(step, functions, tolerance):
    """Runs step() as it is and patched. `pytest -rP` shows both times, and the patch's report."""

    def timed():
        torch.manual_seed(1)
        start = time.perf_counter()
        return step(), time.perf_counter() - start

    timed()
    expected, before = timed()
    with ops.patch() as patched:
        got, after = timed()
    print(f"{1e3 * before:.0f} ms, and patched {1e3 * after:.0f} ms\n{patched.report()}")
    assert functions <= set(patched.taken)
    assert got.keys() == expected.keys()
    # Some gradients are zero but for rounding, so no scale is taken to be below a millionth.
    for name, value in expected.items():
        atol = tolerance * max(value.abs().max().item(), 1e-6)
        assert_close({name: got[name]}, {name: value}, rtol=0, atol=atol)


def gradients(model, loss):
    model.zero_grad()
    loss.backward()
    return {name: x.grad for name, x in model.named_parameters() if x.grad is not None}


@pytest.fixture
def mask_rcnn():
    detection = torchvision.models.detection
    backbone = detection.backbone_utils.resnet_fpn_backbone(backbone_name="resnet18", weights=None)
    sizes = {"min_size": 128, "max_size": 160, "box_detections_per_img": 8}
    counts = {"rpn_post_nms_top_n_test": 100, "box_batch_size_per_image": 32}
    return detection.MaskRCNN(backbone, num_classes=3, **sizes, **counts)


def test_mask_rcnn_inference(mask_rcnn):
    image = torch.rand(3, 100, 120)
    with torch.no_grad():
        compare(
            lambda: mask_rcnn.eval()([image])[0], {"interpolate", "roi_align", "batched_nms"}, 1e-4
        )


@pytest.mark.full
def test_mask_rcnn_training_step(mask_rcnn):
    # In float, rounding alone switches a few of the network's ReLUs, and with them its gradients.
    model, image = mask_rcnn.double().train(), torch.rand(3, 100, 120).double()
    target = {
        "boxes": torch.tensor([[10, 10, 60, 70], [50, 30, 110, 90]]).double(),
        "labels": torch.tensor([1, 2]),
        "masks": (torch.rand(2, 100, 120) < 0.5).byte(),
    }

    def step():
        losses = model([image], [target])
        return losses | gradients(model, sum(losses.values()))

    compare(step, {"interpolate", "roi_align", "batched_nms", "box_iou"}, 1e-10)


@pytest.mark.full
def test_deformable_detr():
    transformers = pytest.importorskip("transformers")
    backbone = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[8, 16, 32, 64], depths=[1] * 4, out_indices=[2, 3, 4]
    )
    layers = {"encoder_layers": 2, "decoder_layers": 2, "num_queries": 100}
    widths = {"d_model": 128, "encoder_ffn_dim": 128, "decoder_ffn_dim": 128}
    config = transformers.DeformableDetrConfig(backbone_config=backbone, **layers, **widths)
    model = transformers.DeformableDetrForObjectDetection(config).eval()
    pixels = torch.rand(1, 3, 160, 192)

    def step():
        out = model(pixels)
        loss = out.logits.square().mean() + out.pred_boxes.square().mean()
        return {"logits": out.logits, "boxes": out.pred_boxes} | gradients(model, loss)

    compare(step, {"multi_scale_deformable_attention"}, 1e-4)
