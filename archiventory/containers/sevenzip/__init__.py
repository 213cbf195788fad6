"""7z files, read as a stream: one entry after another out of each solid block."""
