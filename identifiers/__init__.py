"""Bytes in, properties out. This package knows nothing of containers, rows, mrjob or the command line."""

from identifiers.content import Content
from identifiers.tool import Finding, MissingRequirement, Payload, Tool, ToolOptions

__all__ = ["Content", "Finding", "MissingRequirement", "Payload", "Tool", "ToolOptions"]
