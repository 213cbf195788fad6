from collections.abc import Iterable

from identifiers import Finding, Payload, Property, Tool


class Record(Tool):
    """A member's size, and what its container says about it."""

    properties = {
        "size": Property("bytes of payload", "integer"),
        "depth": Property("2 or more for a member of a nested container", "integer"),
        "offset": Property("where the record or entry starts in its container", "integer"),
        "length": Property("bytes that it takes there", "integer"),
        "date": Property("when it was captured or last changed, ISO 8601", "date"),
        "url": Property("the address captured"),
        "status": Property("HTTP status", "integer"),
        "declared_mime": Property("the type that the server declared"),
        "encoding": Property("the content encoding that was removed"),
        "truncated": Property("why the payload is incomplete"),
    }
    takes_ends = True

    def examine(self, payload: Payload) -> Iterable[Finding]:
        facts = payload.facts
        return [
            ("size", str((payload.whole or payload.content).size)),
            *[(name, facts[name]) for name in self.properties if name in facts],
        ]
