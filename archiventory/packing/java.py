"""A Java runtime, since a cluster's own is often too old."""

import subprocess
from pathlib import Path

from archiventory.packing.contents import Contents, tree

_MODULES = "java.se,jdk.charsets,jdk.crypto.ec,jdk.localedata,jdk.unsupported,jdk.zipfs"
# The libraries here need a screen or a sound card.
_UNWANTED = (
    *("jmods", "include", "man", "docs", "demo", "src.zip", "ct.sym", "classes_nocoops.jsa"),
    *("libawt_xawt.so", "libjawt.so", "libsplashscreen.so", "libjsound.so", "libatk-wrapper.so"),
)


def java_runtime(home: Path, scratch: Path) -> Contents:
    """The standard modules alone where the runtime has jlink to pick them; otherwise all of it."""
    small = scratch / "java"
    trim = ["--include-locales=en", "--strip-java-debug-attributes", "--no-header-files", "--no-man-pages"]
    try:
        _run(home / "bin/jlink", "--add-modules", _MODULES, *trim, "--output", small)
        _run(small / "bin/java", "-Xshare:dump")  # With this archive of its classes, the JVM starts sooner.
    except (OSError, subprocess.CalledProcessError):
        return tree(home, "java", _UNWANTED)
    return tree(small, "java", _UNWANTED)


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True, capture_output=True)
