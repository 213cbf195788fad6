"""What the tools that give PUIDs have in common."""

from collections.abc import Mapping

from identifiers.tool import Finding, Payload, Property

UNKNOWN_TYPE = "application/octet-stream"
UNKNOWN_PUID = "fmt/0"
NO_MATCH = (("mime", UNKNOWN_TYPE), ("puid", UNKNOWN_PUID))
OTHER_PROGRAMS_PROPERTIES = {
    "mime": Property("the first MIME type of each format", repeats=True),
    "puid": Property("each format that the program names; fmt/0 if it names none", repeats=True),
    "by_extension": Property("true if the program went by the name alone", "boolean"),
}


def format_findings(types: Mapping[str, str]) -> list[Finding]:
    """A pair of findings for each PUID and its MIME type, which may be empty."""
    pairs = ((("mime", mime or UNKNOWN_TYPE), ("puid", puid)) for puid, mime in types.items())
    return [finding for pair in pairs for finding in pair] or [*NO_MATCH]


def file_name(payload: Payload) -> str:
    """The last part of the name. Of a URL only the path counts, lest example.com pass for a DOS program."""
    name = payload.name
    if payload.is_url:
        name = name.partition("#")[0].partition("?")[0].partition("://")[2].partition("/")[2]
    return name.rpartition("/")[2]
