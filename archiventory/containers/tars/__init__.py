"""tar files: V7, ustar, pax and GNU, with long names and sparse files."""
