"""An input in, members out. `reading` finds the format and opens nested containers; each format has its own reader."""

from archiventory.containers.reading import Reading

__all__ = ["Reading"]
