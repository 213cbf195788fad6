"""The pinned jars that make up the JVM's class path."""

from pathlib import Path

from identifiers.downloads import fetch_maven_all


def pins() -> dict[str, str]:
    lines = Path(__file__).with_name("jars.lock").read_text().splitlines()
    return dict(line.split() for line in lines if not line.startswith("#"))


def class_path() -> list[Path]:
    return fetch_maven_all(pins())


def version_of(artifact: str) -> str:
    return next(coordinate.rpartition(":")[2] for coordinate in pins() if f":{artifact}:" in coordinate)
