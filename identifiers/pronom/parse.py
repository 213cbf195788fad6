"""Reads the two XML signature files. Whatever the engine could not honour is an error, never skipped."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from identifiers.pronom.model import (
    BINARY_ROOT,
    CONTAINER_ROOT,
    BinaryFile,
    ContainerFile,
    ContainerSignature,
    Format,
    Part,
    Run,
    Sequence,
    Signature,
    SignatureError,
    Step,
)
from identifiers.pronom.paths import compile_glob
from identifiers.pronom.syntax import parse_run

CONTAINER_KINDS = ("ZIP", "OLE2", "GZIP")
_LONGEST_PART_BYTES = 64 << 20
"""The matcher holds twice this in memory."""
_LARGEST_NUMBER = (1 << 31) - 1


def parse_binary(xml: bytes) -> BinaryFile:
    root = _root(xml, BINARY_ROOT)
    signatures = {
        _required(element, "ID"): _signature(element)
        for element in root.iterfind("InternalSignatureCollection/InternalSignature")
    }
    elements = root.findall("FileFormatCollection/FileFormat")
    puids = {_required(element, "ID"): _required(element, "PUID") for element in elements}
    found = BinaryFile({}, [])
    for element in elements:
        puid, own = _required(element, "PUID"), _texts(element, "InternalSignatureID")
        if absent := [number for number in own if number not in signatures]:
            raise SignatureError(f"{puid} names signature {absent[0]}, which the file lacks")
        found.signatures += ((puid, signatures[number]) for number in own)
        found.formats[puid] = Format(
            name=element.get("Name", "").strip(),
            version=element.get("Version", "").strip(),
            mime=element.get("MIMEType", "").partition(",")[0].strip(),
            extensions=tuple(dict.fromkeys(text.lower() for text in _texts(element, "Extension"))),
            outranks=tuple(puids[n] for n in _texts(element, "HasPriorityOverFileFormatID") if n in puids),
            has_signature=bool(own),
        )
    if not found.signatures:
        raise SignatureError("it holds no signature")
    return found


def parse_container(xml: bytes) -> ContainerFile:
    root = _root(xml, CONTAINER_ROOT)
    puids = defaultdict(list)
    for mapping in root.iterfind("FileFormatMappings/FileFormatMapping"):
        puids[_required(mapping, "signatureId")].append(_required(mapping, "Puid"))
    signatures = [
        ContainerSignature(_kind(element), tuple(puids[_required(element, "Id")]), _files(element))
        for element in root.iterfind("ContainerSignatures/ContainerSignature")
    ]
    triggers = {_required(element, "Puid"): _kind(element) for element in root.iterfind("TriggerPuids/TriggerPuid")}
    if not (signatures and triggers):
        raise SignatureError("it holds no container signature or no trigger")
    return ContainerFile(signatures, triggers, frozenset(chain.from_iterable(puids.values())))


def _root(xml: bytes, tag: str) -> Element:
    try:
        root = ElementTree.fromstring(xml)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise SignatureError(f"it is not well-formed XML: {error}") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != tag:
        raise SignatureError(f"it starts with <{root.tag}>, not <{tag}>")
    return root


def _kind(element: Element) -> str:
    if (kind := _required(element, "ContainerType")) not in CONTAINER_KINDS:
        raise SignatureError(f"containers of type {kind} are not supported")
    return kind


def _files(element: Element) -> dict[str, tuple[Signature, ...]]:
    files = {
        file.findtext("Path", "."): tuple(map(_signature, file.iter("InternalSignature")))
        for file in element.iterfind("Files/File")
    }
    if not files or "" in files:
        raise SignatureError(f"container signature {element.get('Id')} lacks a path")
    for path in files:
        compile_glob(path)
    return files


def _signature(element: Element) -> Signature:
    try:
        return tuple(map(_sequence, _children(element, "ByteSequence")))
    except SignatureError as error:
        raise SignatureError(f"signature {element.get('ID')}: {error}") from None


def _sequence(element: Element) -> Sequence:
    reference = element.get("Reference") or "Variable"
    if reference not in ("BOFoffset", "EOFoffset", "Variable"):
        raise SignatureError(f"the reference {reference} is not supported")
    if element.get("Sequence"):
        raise SignatureError("a Sequence attribute on a ByteSequence is not supported")
    backwards = reference == "EOFoffset"
    children = _children(element, "SubSequence")[:: -1 if backwards else 1]
    anchor = None if reference == "Variable" else children[0]
    parts = (_part(child, child is anchor, child is children[-1], backwards) for child in children)
    return Sequence(backwards, tuple(parts))


def _part(element: Element, anchored: bool, last: bool, backwards: bool) -> Part:
    _children(element, "Sequence", "LeftFragment", "RightFragment", "Shift", "DefaultShift")
    if len(texts := _texts(element, "Sequence")) != 1:
        raise SignatureError("a SubSequence needs exactly one Sequence")
    direction = -1 if backwards else 1
    before, after = [_side(element.iterfind(tag), direction) for tag in ("LeftFragment", "RightFragment")][::direction]

    # A fragment's gap lies towards the Sequence, so before the Sequence it belongs to the step that follows.
    inwards = [*reversed(before), Step(0, 0, (parse_run(texts[0])[::direction],))]
    gaps = [(0, 0), *((step.min_gap, step.max_gap) for step in inwards[:-1])]
    steps = [Step(*gap, step.options) for gap, step in zip(gaps, inwards, strict=True)]
    core = len(before)
    for step in after:
        if step.max_gap or len(step.options) > 1:
            break
        core += 1
    low = _number(element, "SubSeqMinOffset")
    high = max(low, _number(element, "SubSeqMaxOffset")) if anchored else None
    part = Part(low, high, (*steps, *after), core, last)
    if part.longest > _LONGEST_PART_BYTES:
        raise SignatureError(f"a subsequence that spans over {_LONGEST_PART_BYTES >> 20} MiB is not supported")
    return part


def _side(fragments: Iterable[Element], direction: int) -> list[Step]:
    """From the Sequence outwards."""
    by_position = defaultdict(list)
    for fragment in fragments:
        by_position[_number(fragment, "Position")].append(fragment)
    if sorted(by_position) != list(range(1, len(by_position) + 1)):
        raise SignatureError("its fragments are not numbered from 1 without a break")
    steps = []
    for _, options in sorted(by_position.items()):
        (low, high), *others = {(_number(option, "MinOffset"), _number(option, "MaxOffset")) for option in options}
        if others or high < low:
            raise SignatureError("the offsets of a fragment contradict each other")
        steps.append(Step(low, high, _merged([parse_run(option.text or "")[::direction] for option in options])))
    return steps


def _merged(options: list[Run]) -> tuple[Run, ...]:
    if all(len(option) == 1 for option in options):
        return ((bytes(sorted({value for option in options for value in option[0]})),),)
    return tuple(options)


def _children(element: Element, wanted: str, *allowed: str) -> list[Element]:
    if strange := [child.tag for child in element if child.tag not in (wanted, *allowed)]:
        raise SignatureError(f"<{strange[0]}> in <{element.tag}> is not supported")
    if not (children := element.findall(wanted)):
        raise SignatureError(f"<{element.tag}> has no <{wanted}>")
    return children


def _texts(element: Element, tag: str) -> list[str]:
    return [(child.text or "").strip() for child in element.iterfind(tag)]


def _required(element: Element, attribute: str) -> str:
    if not (value := element.get(attribute, "").strip()):
        raise SignatureError(f"a <{element.tag}> has no {attribute}")
    return value


def _number(element: Element, attribute: str) -> int:
    text = element.get(attribute, "").strip() or "0"
    if not (text.isascii() and text.isdecimal() and len(text) <= 10 and int(text) <= _LARGEST_NUMBER):
        raise SignatureError(f"{attribute} is {text[:20]!r}, not a number from 0 to {_LARGEST_NUMBER}")
    return int(text)
