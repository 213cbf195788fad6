"""Pretrained models: a folder of the user's, or a copy from the Hugging Face hub in our cache."""

import sys
from contextlib import suppress
from pathlib import Path

from identifiers import downloads
from identifiers.tool import MissingRequirement

# Weights in other forms are pickles, which can run code.
_FILES = ["*.json", "*.safetensors"]


def model_folder(model: str) -> Path:
    """The folder with a model's configuration and weights. A hub model is fetched once."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        folder = _from_hub(model)
    if not (folder / "config.json").is_file() or not any(folder.glob("*.safetensors")):
        raise MissingRequirement(f"the model {model} has no config.json, or no weights in the safetensors format")
    return folder


def _from_hub(model: str) -> Path:
    folder = downloads.cache_dir() / "models" / model.replace("/", "--")
    if not folder.is_dir():
        downloads.ensure_may_fetch()
        with downloads.locked(folder.parent):
            if not folder.is_dir():
                _download(model, folder)
    return folder


def _download(model: str, folder: Path) -> None:
    from huggingface_hub import snapshot_download

    print(f"archiventory: fetching the model {model}, needed only this once", file=sys.stderr)
    partial = folder.with_name(f"{folder.name}.partial")
    try:
        snapshot_download(model, local_dir=partial, allow_patterns=_FILES)
    except Exception as error:
        with suppress(OSError):
            partial.rmdir()
        raise MissingRequirement(
            f"{model} is not a folder, and cannot be fetched from the Hugging Face hub ({type(error).__name__}); "
            "check the name and the network, or set the option `model` to a folder"
        ) from error
    partial.rename(folder)
