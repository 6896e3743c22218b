"""Published models predict and train on the stand-ins, as they do on the real extensions.

It needs the folder of packages that `scripts/python-env --mmcv` installs.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from comparing import assert_near

pytest.importorskip("mmcv.ops")

PROGRAM = Path(__file__).with_name("published_models.py")
WITH_CPU_FORMS = ["mask_rcnn", "deformable_fcos", "second"]


def results_of(names, launcher, path, file):
    subprocess.run(
        [sys.executable, "-W", "ignore", *launcher, PROGRAM, file, *names],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(path)},
        check=True,
        timeout=600,
    )
    return torch.load(file)


def test_models(tmp_path):
    packages = os.environ["STRIDA_MODEL_PACKAGES"]
    # The folder's mmcv is the lite one, and the real build lies beside PyTorch.
    real = results_of(
        WITH_CPU_FORMS, [], [str(Path(torch.__path__[0]).parent), packages], tmp_path / "a"
    )
    names, launcher = [*WITH_CPU_FORMS, "votenet", "geometric"], ["-m", "strida.dropin", "--cpu"]
    ours = results_of(names, launcher, [packages], tmp_path / "b")
    assert all(x.isfinite().all() for name in names for x in ours[name])
    for name in WITH_CPU_FORMS:
        assert_near(ours[name], real[name], 1e-4)
