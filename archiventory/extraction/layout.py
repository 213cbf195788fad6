"""The names of what extract writes in its folder."""

import re

CATALOGUE = "catalogue.sqlite"
WAITING_ROOM_PREFIX = ".unfinished-extract-"
STORED_NAME = re.compile(r"[0-9a-f]{64}\.[a-z0-9]+")


def is_output(path: str, folder: str) -> bool:
    name = path.removeprefix(f"{folder}/")
    return name != path and bool(STORED_NAME.fullmatch(name) or name.startswith((CATALOGUE, WAITING_ROOM_PREFIX)))
