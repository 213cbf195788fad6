"""Gives libmagic's answers, with less work for payloads that start as many have before."""

import ctypes
import os
from collections import Counter
from contextlib import suppress
from functools import cached_property

from identifiers import libmagic
from identifiers.binary.content import Content
from identifiers.binary.scratch import Scratch
from identifiers.libmagic.narrowing import Database

# A narrowed database costs some milliseconds and some megabytes.
NARROW_AFTER = 200
MOST_NARROWED = 10


class Engine:
    def __init__(self) -> None:
        self._magic = libmagic.binding()
        self._whole = libmagic.open_cookie()
        self._scratch = Scratch()
        self._seen: Counter[bytes] = Counter()
        self._narrowed: dict[bytes, tuple[int, bytes]] = {}
        """For a first byte, a cookie and the database that it reads for as long as it lives."""

    def mime_type(self, content: Content) -> str:
        if not content.size:
            return "inode/x-empty"
        # Given a buffer, libmagic would skip the tests that look at a file's end, and those of ELF.
        descriptor = self._scratch.descriptor_of(content)
        os.lseek(descriptor, 0, os.SEEK_SET)
        first = content.read(0, 1)
        if narrowed := self._narrowed.get(first):
            with suppress(self._magic.MagicException):
                return str(self._magic.magic_descriptor(narrowed[0], descriptor), "utf-8")
        else:
            self._seen[first] += 1
            if self._seen[first] == NARROW_AFTER and len(self._narrowed) < MOST_NARROWED:
                self._narrow(first)
        return str(self._magic.magic_descriptor(self._whole, descriptor), "utf-8")

    @cached_property
    def _database(self) -> Database | None:
        return Database.read(libmagic.database_paths())

    def _narrow(self, first: bytes) -> None:
        if self._database is None:
            return
        rules, cookie = self._database.narrowed_to(first[0]), self._magic.magic_open(self._magic.MAGIC_MIME_TYPE)
        one_buffer = ctypes.byref(ctypes.c_char_p(rules)), ctypes.byref(ctypes.c_size_t(len(rules))), ctypes.c_size_t(1)
        if self._magic.libmagic.magic_load_buffers(ctypes.c_void_p(cookie), *one_buffer) == 0:
            # An `indirect` rule starts afresh in mid-file, and needs every rule. This limit makes it an error.
            self._magic.magic_setparam(cookie, self._magic.MAGIC_PARAM_INDIR_MAX, 1)
            self._narrowed[first] = cookie, rules
