"""Numbers as a reader wants them."""

from archiventory.console import summary


def size_text(count: int | None) -> str:
    return "" if count is None else summary.size_text(count)


def percent(share: float) -> str:
    """Never rounded to all or to nothing."""
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < share < 1 else f"{share:.1%}".replace(".0%", "%")
