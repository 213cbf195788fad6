"""Reads ZIP files in bounded memory, and holds the decompressors that other containers share."""

from identifiers.zips.directory import Directory, Entry, find_directory
from identifiers.zips.entries import data_start, read_entry
from identifiers.zips.readable import Damage, Readable, StreamBytes

__all__ = ["Damage", "Directory", "Entry", "Readable", "StreamBytes", "data_start", "find_directory", "read_entry"]
