from collections.abc import Iterable, Mapping

from identifiers import Finding, Payload, Property, Tool, ToolOptions
from identifiers.images.metadata import DIRECTORY_NAMES, Directory, MetadataExtractor
from identifiers.java import jars, jvm
from identifiers.tool import ANY_OTHER


class Exif(Tool):
    """The metadata of pictures and videos, from metadata-extractor."""

    properties = {
        "Directory.Tag": Property("every tag, in metadata-extractor's words: `Exif IFD0.Model`, `JPEG.Image Width`"),
        "GPS.latitude": Property("decimal degrees north", "number"),
        "GPS.longitude": Property("decimal degrees east", "number"),
        "taken": Property(
            "when the picture was taken, ISO 8601; with a time zone only if the camera recorded one", "date"
        ),
    }

    class Options(ToolOptions, frozen=True):
        directories: tuple[str, ...] = ()

        def __post_init__(self) -> None:
            if not self.directories:
                return
            import difflib

            known = {_plain(name): name for name in DIRECTORY_NAMES}
            for name in self.directories:
                if _plain(name) not in known:
                    (nearest,) = difflib.get_close_matches(_plain(name), known, n=1, cutoff=0)
                    raise ValueError(f"there is no directory {name!r}; did you mean {known[nearest]!r}?")

    def schema(self) -> Mapping[str, Property]:
        return {name.replace("Directory.Tag", ANY_OTHER): declared for name, declared in super().schema().items()}

    def prepare(self) -> Mapping[str, str]:
        jvm.prepare()
        return {"metadata-extractor": jars.version_of("metadata-extractor")}

    def load(self) -> None:
        self._extractor = MetadataExtractor()
        self._wanted = set(map(_plain, self.options.directories))

    def examine(self, payload: Payload) -> Iterable[Finding]:
        directories, troubles = self._extractor.read(payload.content)
        for directory in directories:
            troubles += directory.errors()
            if not self._wanted or _plain(directory.name) in self._wanted:
                yield from ((f"{directory.name}.{tag}", value) for tag, value in directory.tags())
                yield from _derived(directory)
        yield from (("warning", trouble) for trouble in dict.fromkeys(troubles))


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _derived(directory: Directory) -> Iterable[Finding]:
    if directory.name == "GPS" and (place := directory.place()):
        for name, degrees in zip(("GPS.latitude", "GPS.longitude"), place, strict=True):
            yield name, f"{degrees:z.7f}".rstrip("0").removesuffix(".")
    # TIFF-based raw files keep the time in their first directory.
    if directory.name in ("Exif SubIFD", "Exif IFD0") and (taken := directory.time_taken()):
        yield "taken", taken
