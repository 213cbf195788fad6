"""ZIP files, on top of `identifiers.zips`, with recovery from damage."""
