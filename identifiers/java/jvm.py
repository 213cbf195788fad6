"""Starts the JVM, and hands payloads to it."""

import os
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from identifiers import downloads
from identifiers.binary.content import Content
from identifiers.binary.scratch import path_to
from identifiers.java import class_archive, jars
from identifiers.java.runtime import find_java

OPTIONS_VARIABLE = "ARCHIVENTORY_JAVA_OPTIONS"

# JPype answers a collection in either language with a full one in the other, so they had better be rare.
_MEMORY = ("-XX:+UseSerialGC", "-Xms192m", "-Xmn96m", "-Xmx512m", "-XX:+DisableExplicitGC")
# The JVM cuts the main thread's stack to this size, and native libraries count on the usual 8 MiB.
_STACK = "-Xss8m"
# Left alone, the optimising compiler takes more time than it saves in any but a very long scan. So it gets only
# the hottest methods, and inlines little.
_SPEED = (
    "-XX:Tier4InvocationThreshold=30000",
    "-XX:Tier4MinInvocationThreshold=5000",
    "-XX:Tier4CompileThreshold=80000",
    "-XX:Tier4BackEdgeThreshold=400000",
    "-XX:MaxInlineLevel=3",
    "-XX:FreqInlineSize=50",
    "-XX:InlineSmallCode=500",
    "-XX:-StackTraceInThrowable",  # Tika's detectors say "not mine" with exceptions.
)
# No hsperfdata folder, and no hs_err file when any native code in the process crashes.
_NO_LITTER = ("-XX:-UsePerfData", "-XX:+SuppressFatalErrorMessage")
_NO_LOGGING = (
    "-Xlog:disable",
    "-Dslf4j.provider=org.slf4j.helpers.NOP_FallbackServiceProvider",
    "-Dslf4j.internal.verbosity=ERROR",
    "-Dlog4j.provider=org.apache.logging.log4j.simple.internal.SimpleProvider",
    "-Dorg.apache.logging.log4j.simplelog.level=OFF",
    "-Dlog4j2.StatusLogger.level=OFF",
    "-Dorg.apache.commons.logging.Log=org.apache.commons.logging.impl.NoOpLog",
)
# Dates and numbers in answers must not depend on the machine.
_SAME_EVERYWHERE = (
    "-Duser.timezone=UTC",
    "-Duser.language=en",
    "-Duser.country=US",
    "-Dfile.encoding=UTF-8",
    "-Djava.awt.headless=true",
)


def prepare() -> None:
    """Find Java and fill the cache. No JVM starts in this process."""
    find_java()
    jars.class_path()
    class_archive.make_if_missing()


@cache
def java_class(name: str) -> Any:
    import jpype

    if not jpype.isJVMStarted():
        archive = class_archive.location()
        start(*([f"-XX:SharedArchiveFile={archive}"] if archive.exists() and archive.stat().st_size else []))
    return jpype.JClass(name)


@cache
def tika() -> Any:
    """Tika's facade, for detection only. Given no parser, it would load them all."""
    detector = java_class("org.apache.tika.detect.DefaultDetector")()
    return java_class("org.apache.tika.Tika")(detector, java_class("org.apache.tika.parser.EmptyParser").INSTANCE)


def start(*options: str) -> None:
    import jpype

    if os.environ.get("LC_ALL") in ("C", "POSIX") and not str(downloads.cache_dir()).isascii():
        os.environ["LC_ALL"] = "C.UTF-8"  # Java reads paths in the locale's encoding, and could not find its jars.
    jpype.startJVM(
        *_MEMORY,
        _STACK,
        *_SPEED,
        *_NO_LITTER,
        *_NO_LOGGING,
        *_SAME_EVERYWHERE,
        *options,
        "--enable-native-access=ALL-UNNAMED",
        f"-Djava.io.tmpdir={tempfile.gettempdir()}",
        *shlex.split(os.environ.get(OPTIONS_VARIABLE, "")),
        jvmpath=str(find_java().library),
        classpath=jars.class_path(),
        convertStrings=True,
        interrupt=False,
    )
    # Some of Tika's libraries print their complaints, with no word of which file they mean.
    silence = java_class("java.io.PrintStream")(java_class("java.io.OutputStream").nullOutputStream())
    java_class("java.lang.System").setOut(silence)
    java_class("java.lang.System").setErr(silence)


def java_text(text: str) -> str:
    """Java takes no name that holds undecodable bytes."""
    return text if text.isascii() else text.encode(errors="replace").decode()


@contextmanager
def tika_stream(content: Content) -> Iterator[Any]:
    """A stream with a file behind it. Given any other, Tika may write a temporary file, which a kill would leave."""
    with (
        path_to(content) as path,
        java_class("org.apache.tika.io.TikaInputStream").get(java_class("java.io.File")(path)) as stream,
    ):
        yield stream
