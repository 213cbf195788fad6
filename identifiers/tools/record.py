from collections.abc import Iterable

from identifiers import Finding, Payload, Tool


class Record(Tool):
    """A member's size, and what its container says about it."""

    properties = {
        "size": "bytes of payload",
        "depth": "2 or more for a member of a nested container",
        "offset": "where the record or entry starts in its container",
        "length": "bytes that it takes there",
        "date": "when it was captured or last changed, ISO 8601",
        "url": "the address captured",
        "status": "HTTP status",
        "declared_mime": "the type that the server declared",
        "encoding": "the content encoding that was removed",
        "truncated": "why the payload is incomplete",
    }

    def examine(self, payload: Payload) -> Iterable[Finding]:
        facts = payload.facts
        return [
            ("size", str(payload.content.size)),
            *[(name, facts[name]) for name in self.properties if name in facts],
        ]
