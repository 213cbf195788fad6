"""Members in, rows out: identify every file inside ZIP, ARC and WARC containers."""

__version__ = "0.1.0"
