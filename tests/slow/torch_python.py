"""A second Python, with the extra `labels`. PyPI's torch for Linux brings gigabytes of CUDA; conda-forge's does not."""

import subprocess
from functools import cache

from tests.cluster.services.installs import conda_package
from tests.scan.helpers import ROOT


@cache
def torch_python():
    python = conda_package("pytorch-cpu", "torchvision=*=cpu*", "python=3.11", "pip") / "python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}[labels]"], check=True)
    return python
