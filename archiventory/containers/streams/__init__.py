"""The recovering stream of unpacked bytes under WARC, ARC and tar."""
