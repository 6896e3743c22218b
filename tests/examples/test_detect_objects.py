"""DETR in C++ gives what transformers gives, and its weights arrive whole or not at all."""

import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from transformers import AutoImageProcessor, DetrConfig, DetrForObjectDetection

ROOT = Path(__file__).parents[2]
PHOTO = ROOT / "docs/detr.jpg"
MODEL = "facebook/detr-resnet-50"
CACHE = ROOT / "build/downloads"


def demo(folder, *arguments, **environment):
    return subprocess.run(
        [ROOT / "scripts/demo", "--output", folder, "--detect", *arguments],
        env=os.environ | {"XDG_CACHE_HOME": str(CACHE)} | environment,
        capture_output=True,
        text=True,
        check=False,
    )


def test_the_logits_are_those_of_transformers(tmp_path):
    # As a PNG, both sides decode the same pixels.
    image, photo = Image.open(PHOTO), tmp_path / "a photo.png"
    image.save(photo)
    found = demo(tmp_path, photo)
    assert found.returncode == 0, found.stderr
    assert (tmp_path / "a photo.png-objects.png").exists()

    (weights,) = CACHE.glob("strida/*.safetensors")
    program = ROOT / "build/demo/examples/detect_objects"
    subprocess.run(
        [program, tmp_path, photo, "--weights", weights, "--features", tmp_path], check=True
    )
    pixels, logits, boxes = (
        torch.from_numpy(np.load(tmp_path / f"{name}.npy"))
        for name in ("pixels", "logits", "boxes")
    )
    processor = AutoImageProcessor.from_pretrained(MODEL)
    torch.testing.assert_close(pixels, processor(image, return_tensors="pt").pixel_values)

    DetrConfig.from_pretrained(MODEL).save_pretrained(tmp_path)
    (tmp_path / "model.safetensors").symlink_to(weights)
    model = DetrForObjectDetection.from_pretrained(tmp_path).eval()
    with torch.no_grad():
        expected = model(pixel_values=pixels)
    torch.testing.assert_close(logits, expected.logits[0], atol=2e-3, rtol=0)
    torch.testing.assert_close(boxes, expected.pred_boxes[0], atol=5e-4, rtol=0)

    (objects,) = processor.post_process_object_detection(expected, 0.9)
    names = [
        model.config.id2label[int(x)]
        for x in objects["labels"][objects["scores"].argsort(descending=True)]
    ]
    printed = [
        line.strip().split(" 0.")[0] for line in found.stdout.splitlines() if ", from (" in line
    ]
    assert printed == names and "cup" in names


def test_an_npu_needs_no_host(tmp_path):
    # The stand-in for CANN is slow, so the picture is thin. It has the model's width already, since
    # two resizings may round a level differently.
    Image.open(PHOTO).resize((1333, 64)).save(photo := tmp_path / "thin.png")
    found = demo(tmp_path, photo)
    assert found.returncode == 0, found.stderr
    (weights,) = CACHE.glob("strida/*.safetensors")
    build = ROOT / "build/ascend-example"
    options = ["-DSTRIDA_EXAMPLES=ON", "-DSTRIDA_BINDINGS=OFF"]
    subprocess.run(["cmake", "-S", ROOT, "--preset", "ascend", "-B", build, *options], check=True)
    subprocess.run(["cmake", "--build", build, "-t", "detect_objects", "stand_in"], check=True)

    def outputs(folder):
        command = [folder / "examples/detect_objects", tmp_path, photo, "--weights", weights]
        cann = {"ASCEND_HOME_PATH": str(build / "tests/cann")}
        subprocess.run([*command, "--features", tmp_path], check=True, env=os.environ | cann)
        return [np.load(tmp_path / f"{name}.npy") for name in ("logits", "boxes")]

    (logits, boxes), expected = outputs(build), outputs(ROOT / "build/demo")
    torch.testing.assert_close(logits, expected[0], atol=2e-3, rtol=0)
    torch.testing.assert_close(boxes, expected[1], atol=5e-4, rtol=0)


def test_other_weights_are_named(tmp_path):
    save_file({"other": torch.ones(1)}, tmp_path / "my weights")
    refused = demo(tmp_path, PHOTO, "--weights", tmp_path / "my weights")
    assert refused.returncode == 1 and "my weights: it has no model.backbone" in refused.stderr


@pytest.mark.parametrize(
    ("promised", "message"), [(1000, "download failed"), (10, "wrong checksum")]
)
def test_a_bad_download_is_not_kept(tmp_path, promised, message):
    class TenBytes(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", promised)
            self.end_headers()
            self.wfile.write(b"0123456789")

    with HTTPServer(("127.0.0.1", 0), TenBytes) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        refused = demo(
            tmp_path, PHOTO, HF_ENDPOINT=address, XDG_CACHE_HOME=str(tmp_path), no_proxy="*"
        )
    assert refused.returncode == 1 and message in refused.stderr
    assert not list((tmp_path / "strida").iterdir())
