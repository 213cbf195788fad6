from collections.abc import Iterable, Mapping
from typing import Annotated

import msgspec

from identifiers import Finding, Payload, Property, Tool
from identifiers.extras import require
from identifiers.images.pixels import BadPicture, PictureOptions, decode
from identifiers.models import model_folder

_LONGEST_SIDE = 1333  # The most that DETR looks at.
_SHORTEST_SIDE = 32  # Spacers, rules and bullets have less.


class Labels(Tool):
    """The objects in a picture, as a pretrained detector sees them."""

    properties = {"label": Property("a kind of object, such as person or car; the surest comes first", repeats=True)}
    memory_bytes = 1 << 30

    class Options(PictureOptions, frozen=True):
        model: Annotated[str, msgspec.Meta(min_length=1)] = "facebook/detr-resnet-50"
        threshold: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.9

    def prepare(self) -> Mapping[str, str]:
        versions = require("labels", "transformers", "torch", "torchvision", "timm", "pillow")
        model_folder(self.options.model)
        return {"model": self.options.model, "transformers": versions["transformers"]}

    def load(self) -> None:
        import torch
        import transformers

        torch.set_num_threads(1)  # Every core has a worker of its own.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        folder = model_folder(self.options.model)
        self._processor = transformers.AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
        self._model = transformers.AutoModelForObjectDetection.from_pretrained(folder, trust_remote_code=False)
        self._model.requires_grad_(False)

    def examine(self, payload: Payload) -> Iterable[Finding]:
        try:
            picture = decode(payload.content, _LONGEST_SIDE, self.options.max_pixels)
        except BadPicture as trouble:
            return [("warning", str(trouble))]
        if not picture or min(picture.size) < _SHORTEST_SIDE:
            return []
        outputs = self._model(**self._processor(images=picture, return_tensors="pt"))
        (found,) = self._processor.post_process_object_detection(outputs, threshold=self.options.threshold)
        surest_first = found["labels"][found["scores"].argsort(descending=True)].tolist()
        return [("label", self._model.config.id2label[number]) for number in dict.fromkeys(surest_first)]
