"""Types of archive that a scan does not open. The summary and the report count them, since their files go unseen."""

UNOPENED_ARCHIVE_TYPES = frozenset(
    f"application/{subtype}"
    for subtype in (
        *("vnd.rar", "x-rar", "x-rar-compressed", "x-iso9660-image", "x-apple-diskimage", "vnd.ms-cab-compressed"),
        *("x-cpio", "x-archive", "x-arj", "x-lha", "x-lzh-compressed", "x-stuffit", "x-stuffitx", "x-xar"),
        *("gzip", "x-gzip", "x-bzip", "x-bzip2", "x-xz", "x-lzma", "x-lzip", "x-lz4", "x-compress", "zstd"),
    )
)
