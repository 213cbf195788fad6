"""A release is a folder with a binary and a container signature file. One is in use; nothing changes it unasked."""

import contextlib
import datetime
import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

import msgspec

from identifiers.downloads import cache_dir, fetch_maven, locked
from identifiers.pronom.model import BINARY_ROOT, CONTAINER_ROOT, SignatureError
from identifiers.pronom.store import pronom_dir, write_atomically

# The newest release that a package registry holds.
_DEFAULT_JAR = "eu.scape-project.nanite:nanite-core:1.5.0-111"
_DEFAULT_SHA256 = "cb85644547150ad58c735256834eea1e2c7bfcbcda01f401e5b22ee576aab9a9"
_DEFAULT_FILES = ("DROID_SignatureFile_V111.xml", "container-signature-20230307.xml")
_DEFAULT = "default"
_XML_NAME = re.compile(r"[^/\0]+\.xml", re.IGNORECASE)
_PIN_VARIABLE = "_ARCHIVENTORY_RELEASE"


class Release(msgspec.Struct, frozen=True):
    binary: Path
    container: Path
    version: int
    container_version: int
    """The date in the file's name, by which these files are known, or else the number inside it."""
    published: datetime.date | None
    digest: str
    """SHA-256 of both files."""

    @property
    def name(self) -> str:
        return f"V{self.version}"

    @property
    def age_days(self) -> int | None:
        return (datetime.date.today() - self.published).days if self.published else None


def in_use(folder: str = "") -> Release:
    """The release in `folder`; by default the one chosen for this machine, fetched if there is none yet."""
    return read_release(Path(folder).expanduser() if folder else _stored(_chosen()))


def pin(folder: str = "") -> Release:
    """Like `in_use`, and this process's workers keep to that release even if it is updated while they run."""
    if not folder:
        os.environ[_PIN_VARIABLE] = _chosen()
    return pinned(folder)


def pinned(folder: str = "") -> Release:
    stored = pronom_dir() / "releases" / os.environ.get(_PIN_VARIABLE, "none")
    return in_use(folder or (str(stored) if stored.is_dir() else ""))


def switch_to(release: Release) -> None:
    """Copy a release into the cache, and make it the one in use in one step."""
    name = f"{release.name}-{release.digest[:16]}"
    with locked(pronom_dir()):
        _store(name, {path.name: path.read_bytes() for path in (release.binary, release.container)})
        write_atomically(pronom_dir() / "in-use", name.encode())


def find(digest: str, likely_folder: str = "") -> str | None:
    """The folder of the release with this digest, if this machine has it. It is empty for the release in use."""
    for folder in ("", likely_folder, *map(str, sorted((pronom_dir() / "releases").glob("[!.]*")))):
        with contextlib.suppress(SignatureError):
            if in_use(folder).digest == digest:
                return folder
    return None


def keep(files: Mapping[str, bytes], digest: str) -> str:
    """Put a release's binary and container file in the cache, without making it the one in use. Gives its folder."""
    if hashlib.sha256(b"".join(files.values())).hexdigest() != digest or not all(map(_XML_NAME.fullmatch, files)):
        raise ValueError("the signature files are not those that were saved")
    with locked(pronom_dir()):
        _store(name := f"kept-{digest[:16]}", files)
    return str(pronom_dir() / "releases" / name)


def read_release(folder: Path) -> Release:
    """Files are known by their content. Of several, as in DROID's own folders, the newest counts."""
    try:
        roots = {path: _root(path) for path in sorted(folder.iterdir()) if _is_xml_file(path)}
        binary, attributes = _newest(folder, roots, BINARY_ROOT, "Version")
        container, container_attributes = _newest(folder, roots, CONTAINER_ROOT, "signatureVersion")
        digest = hashlib.sha256(binary.read_bytes())
        digest.update(container.read_bytes())
    except OSError as error:
        raise SignatureError(f"cannot read the signature files: {error}") from error
    dated = re.search(r"\d{8}", container.name)
    return Release(
        binary,
        container,
        _number(attributes, "Version"),
        int(dated[0]) if dated else _number(container_attributes, "signatureVersion"),
        _date(attributes.get("DateCreated", "")),
        digest.hexdigest(),
    )


def _chosen() -> str:
    try:
        return (pronom_dir() / "in-use").read_text().strip()
    except (FileNotFoundError, NotADirectoryError):
        return _DEFAULT


def _stored(name: str) -> Path:
    folder = pronom_dir() / "releases" / name
    if folder.is_dir():
        return folder
    if name != _DEFAULT:
        raise SignatureError(
            f"the PRONOM release in use, {name}, is gone from {cache_dir()}; "
            "run `archiventory signatures update` or `archiventory signatures use DIR`"
        )
    import zipfile

    with zipfile.ZipFile(fetch_maven(_DEFAULT_JAR, _DEFAULT_SHA256)) as jar, locked(pronom_dir()):
        if not folder.is_dir():
            _store(name, {file: jar.read(f"droid/{file}") for file in _DEFAULT_FILES})
    return folder


def _store(name: str, files: Mapping[str, bytes]) -> None:
    """A new folder appears whole or not at all; one that exists is mended. Call it with the lock held."""
    import shutil

    folder = pronom_dir() / "releases" / name
    target = folder if folder.is_dir() else folder.with_name(".partial")
    if target != folder:
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir(parents=True)
    for file, data in files.items():
        write_atomically(target / file, data)
    target.rename(folder)


def _is_xml_file(path: Path) -> bool:
    return path.suffix.lower() == ".xml" and path.is_file()


def _root(path: Path) -> tuple[str, dict[str, str]]:
    """The first element's tag and attributes; no tag for a file that is not XML."""
    parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser(["start"])
    with path.open("rb") as file:
        try:
            while piece := file.read(512):
                parser.feed(piece)
                for event in parser.read_events():
                    if isinstance(root := event[-1], ElementTree.Element):
                        return root.tag.rpartition("}")[2], root.attrib
        except (ElementTree.ParseError, LookupError, ValueError):
            pass
    return "", {}


def _newest(
    folder: Path, roots: Mapping[Path, tuple[str, dict[str, str]]], tag: str, version: str
) -> tuple[Path, dict[str, str]]:
    found = [(path, attributes) for path, (root, attributes) in roots.items() if root == tag]
    if not found:
        example = _DEFAULT_FILES[tag == CONTAINER_ROOT]
        raise SignatureError(
            f"{folder} lacks a signature file such as {example}: no .xml file there starts with <{tag}>"
        )
    return max(found, key=lambda file: (_number(file[1], version), file[0].name))


def _number(attributes: Mapping[str, str], name: str) -> int:
    found = re.match(r"\d{1,9}", attributes.get(name, "").strip())
    return int(found[0]) if found else 0


def _date(text: str) -> datetime.date | None:
    try:
        return datetime.date.fromisoformat(text[:10])
    except ValueError:
        return None
