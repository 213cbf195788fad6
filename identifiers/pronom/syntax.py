"""The text of a sequence or fragment, as DROID reads it."""

import re

from identifiers.pronom.model import Run, SignatureError

_ALL = frozenset(range(256))
_BYTE = r"(?:[0-9A-Fa-f]{2}|'[^']')"
_TOKEN = re.compile(r"\s*(?:([0-9A-Fa-f]{2})|'([^']+)'|\[((?:'[^']*'|[^]'])+)\]|\(((?:'[^']*'|[^)'])+)\))")
_MEMBER = re.compile(rf"\s*(?:({_BYTE})\s*[:-]\s*({_BYTE})|([&~])([0-9A-Fa-f]{{2}})|([0-9A-Fa-f]{{2}})|'([^']+)')")


def parse_run(text: str) -> Run:
    run: list[bytes] = []
    for token in _tokens(_TOKEN, text):
        pair, quoted, bracket, choice = token.groups()
        if pair:
            run.append(bytes.fromhex(pair))
        elif quoted:
            run += (bytes([value]) for value in _encode(quoted))
        else:
            values = _bracket(bracket) if bracket else _choice(choice)
            if not values:
                raise SignatureError(f"no byte can match {token[0].strip()!r}")
            run.append(bytes(sorted(values)))
    return tuple(run)


def _tokens(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    text, tokens, at = text.rstrip(), list[re.Match[str]](), 0
    while at < len(text) or not tokens:
        if not (token := pattern.match(text, at)):
            raise SignatureError(f"cannot read the pattern {text.strip()[:200]!r} at {text[at : at + 20]!r}")
        tokens.append(token)
        at = token.end()
    return tokens


def _bracket(text: str) -> frozenset[int]:
    """To DROID a bracket is always one byte, so `[0000:1000]` is any of 00, 00 to 10, and 00."""
    text = text.strip()
    negated = text.startswith(("!", "^"))
    values: set[int] = set()
    for member in _tokens(_MEMBER, text[negated:]):
        first, last, operator, mask, pair, quoted = member.groups()
        if first:
            low, high = sorted(parse_run(end)[0][0] for end in (first, last))
            values.update(range(low, high + 1))
        elif operator:
            bits = int(mask, 16)
            values.update(value for value in _ALL if (value & bits == bits if operator == "&" else value & bits))
        else:
            values.update(bytes.fromhex(pair) if pair else _encode(quoted))
    return _ALL - values if negated else frozenset(values)


def _choice(text: str) -> frozenset[int]:
    options = [parse_run(option) for option in re.findall(r"(?:'[^']*'|[^|'])+", text)]
    if any(len(option) != 1 for option in options):
        raise SignatureError(f"the alternatives in ({text[:200]}) must each be one byte")
    return frozenset(value for option in options for value in option[0])


def _encode(text: str) -> bytes:
    try:
        return text.encode("latin-1")
    except UnicodeEncodeError:
        raise SignatureError(f"{text[:200]!r} has a character that is not one byte") from None
