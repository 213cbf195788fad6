"""Bytes and how to get at them: in memory or on disk, compressed, or inside a ZIP or OLE2 file."""
