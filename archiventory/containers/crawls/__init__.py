"""WARC and ARC: two dialects of one kind of record, read by one loop."""
