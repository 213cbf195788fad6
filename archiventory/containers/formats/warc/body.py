"""Turns an HTTP body into what a browser would have saved, also where the header lies about it."""

import re
from collections.abc import Callable, Iterator

from archiventory.containers.container import Container
from archiventory.containers.formats.warc.http import CHUNK_LINE, CHUNK_LINE_BYTES, Response
from archiventory.containers.formats.warc.ranges import Ranges
from archiventory.containers.streams.frames import GZIP, ZSTD
from identifiers import Content
from identifiers.binary import decoders
from identifiers.binary.readable import Cut, Damage, chunks_of
from identifiers.binary.unpacking import Unpacking

_AFTER_LAST_CHUNK = re.compile(rb"[\r\n]*\Z|[\w-]+:")
_CODING = re.compile(r"[^\s,;\"']+")
_NO_CODING = frozenset(("identity", "none", "binary", "8bit", "7bit", "utf-8", "utf8", "chunked"))
_MOST_CODINGS = 4


class Body:
    """`content` is the payload. Raises TooBig."""

    def __init__(self, response: Response, content: Content, container: Container, is_truncated: bool) -> None:
        self.content, self._container, self._is_truncated = content, container, is_truncated
        self.removed: list[str] = []
        """The content encodings that were."""
        self.troubles: list[tuple[str, str]] = []
        self.truncated = ""
        self.content_type = b""
        """That of the parts, where the payload was joined from them."""
        self._starts_file = True
        if not content.size:  # as after HEAD, or with status 304
            if response.status == "206":
                self._take_ranges(response)
            return
        length, transfer = response.length, response.transfer_encoding.lower()
        if length is not None and 0 < (over := content.size - length) <= 2 and content.read(0, over) == b"\r\n"[-over:]:
            self.content = container.collect(chunks_of(content, over, content.size))[0]
            self._warn("a line break too many comes before the HTTP body")
        if b"chunked" in transfer:
            self._join_chunks()
        if response.status == "206":
            self._take_ranges(response)
        codings = _CODING.findall((response.content_encoding.lower() + b"," + transfer).decode("latin-1"))
        for coding in codings[: -_MOST_CODINGS - 1 : -1]:
            if coding not in _NO_CODING and not self._decode(coding) and self._starts_file:
                self._warn(f"the HTTP header claims {coding} encoding, but the body is not read as that")
        if length is not None and content.size < length and not codings and not is_truncated:
            self._note_short(content.size, length)

    def _note_short(self, size: int, length: int) -> None:
        self.truncated = self.truncated or "short body"
        self._warn(f"the HTTP body has {size} of the {length} bytes that its header claims")

    def _take_ranges(self, response: Response) -> None:
        ranges, size = Ranges(response, self.content), self.content.size
        if not ranges.is_whole:
            self.truncated, self._is_truncated, self._starts_file = "partial", True, ranges.starts_file
            self._warn(str(ranges))
        elif ranges.is_multipart:
            self.content, self.content_type = self._container.collect(ranges.joined())[0], ranges.content_type
        elif ranges.total and 0 < size < ranges.total:
            is_noted_elsewhere = self._is_truncated or response.content_encoding or size < (response.length or 0)
            if not is_noted_elsewhere:
                self._note_short(size, ranges.total)

    def _warn(self, cause: str) -> None:
        self.troubles.append(("warning", cause))

    def _keep(self, content: Content, damage: Damage | None) -> None:
        self.content = content
        if not damage or (self._is_truncated and isinstance(damage, Cut)):
            return
        self._is_truncated = True
        if isinstance(damage, Cut):  # all that the server sent is here
            self.truncated = "short body"
            self._warn(f"in the HTTP body, {damage}")
        else:
            self.truncated = "damaged"
            self.troubles.append(("error", f"in the HTTP body, {damage}"))

    def _join_chunks(self) -> None:
        chunked = _Chunked(self.content)
        content, damage = self._container.collect(chunked)
        cut_in_first = isinstance(damage, Cut) and (self._is_truncated or chunked.first_line_is_exact)
        if damage and not chunked.whole_chunks and not cut_in_first:
            self._warn("the HTTP header claims chunks, but the body has none")
        else:
            self._keep(content, damage)

    def _decode(self, coding: str) -> bool:
        source = self.content
        new_decoder, is_certain = _decoder_for(coding, source.read(0, 4))
        if new_decoder is None:
            return False
        streams = _Streams(new_decoder, source)
        content, damage = self._container.collect(streams)
        if damage and not self._starts_file:  # Only a server that encodes each range by itself gives a stream here.
            return False
        if not is_certain:
            # Without a signature, plain bytes can pass for the start of a stream.
            plausible = isinstance(damage, Cut) and (self._is_truncated or content.size > 2 * source.size)
            if not (plausible if damage else streams.unused <= 2 and (content.size or source.size <= 8)):
                return False
        if damage and not content.size and not isinstance(damage, Cut):
            return False
        self.removed.insert(0, coding)
        self._keep(content, damage)
        if streams.unused > 2:
            self._warn(f"{streams.unused} bytes follow the encoded HTTP body")
        return True


def _decoder_for(coding: str, head: bytes) -> tuple[Callable[[], decoders.Decoder] | None, bool]:
    """The decoder, and whether a signature bears it out."""
    if coding in ("gzip", "x-gzip", "deflate", "x-deflate"):
        if head.startswith(GZIP.starts):
            return decoders.gzip, True
        if head[:1] and head[0] & 0x8F == 8 and int.from_bytes(head[:2]) % 31 == 0:
            return decoders.zlib, not head[:2].isascii() and head[0] == 0x78
        return decoders.deflate if "deflate" in coding else None, False
    if coding == "zstd" and head.startswith(ZSTD.starts):
        return decoders.zstd, True
    return decoders.Brotli if coding == "br" else None, False


class _Streams:
    """Compressed streams, one after the other."""

    def __init__(self, new_decoder: Callable[[], decoders.Decoder], source: Content) -> None:
        self._new_decoder, self._source = new_decoder, source
        self.unused = 0

    def __iter__(self) -> Iterator[bytes]:
        source, at = self._source, 0
        while not at or source.read(at, 4).startswith(GZIP.starts + ZSTD.starts):
            stream = Unpacking(self._new_decoder, source, at, source.size)
            yield from stream
            at = stream.at
        self.unused = source.size - at


class _Chunked:
    def __init__(self, source: Content) -> None:
        self._source = source
        self.whole_chunks = 0
        self.first_line_is_exact = False

    def __iter__(self) -> Iterator[bytes]:
        source, at = self._source, 0
        while line := CHUNK_LINE.match(source.read(at, CHUNK_LINE_BYTES)):
            start, size = at + line.end(), int(line[1], 16)
            if not size and (at or _AFTER_LAST_CHUNK.match(source.read(start, CHUNK_LINE_BYTES))):
                return
            if not at:  # text seldom has one line that ends in CRLF and others that do not
                following = source.read(start, CHUNK_LINE_BYTES)
                self.first_line_is_exact = line[0].endswith(b"\r\n") and b"\r\n" not in following
            at = start + size
            yield from chunks_of(source, start, at)
            if not size or not source.read(at, 2).startswith((b"\r\n", b"\n")):
                break
            self.whole_chunks += 1
        if at and source.size - at <= 8:
            raise Cut("the chunks are cut short")
        raise Damage("a chunk's size is wrong")
