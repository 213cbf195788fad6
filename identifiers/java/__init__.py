"""The one JVM of a process, which the tools tika, exif and document share."""
