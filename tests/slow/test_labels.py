"""Needs the hub for the first run."""

import os

from PIL import Image

from identifiers.models import model_folder
from tests.command import archiventory
from tests.slow.torch_python import torch_python
from tests.tools.samples import encoded, photo, stop_sign
from tests.tools.scanned import scanned


def test_the_default_detector(tmp_path):
    members = {
        "sign": stop_sign(),
        "plain": photo(),
        "spacer": encoded(Image.new("P", (1, 1)), "GIF"),
        "page": b"<html></html>",
        "broken": stop_sign()[:-4000],
    }
    found = scanned(tmp_path, members, "labels", python=torch_python())
    assert found["sign"]["labels"] == {"label": ["stop sign"]}
    assert list(found["broken"]["labels"]) == ["warning"]
    assert found.keys() == {"sign", "broken"}


def test_a_folder_and_a_threshold_with_no_hub(tmp_path):
    archiventory("tools", "--fetch", "labels", python=torch_python())
    settings = f'[tool.labels]\nmodel = "{model_folder("facebook/detr-resnet-50")}"\nthreshold = 0'
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hub")}
    found = scanned(tmp_path, {"sign": stop_sign()}, "labels", settings, env=environment, python=torch_python())
    labels = found["sign"]["labels"]["label"]
    assert labels[0] == "stop sign"
    assert len(set(labels)) == len(labels) > 1


def test_a_folder_that_holds_no_model_stops_the_run(tmp_path):
    (tmp_path / "s.toml").write_text(f'[tool.labels]\nmodel = "{tmp_path}"')
    run = archiventory("--tools", "labels", "-s", tmp_path / "s.toml", __file__, status=1, python=torch_python())
    assert b"safetensors" in run.stderr
