"""Bytes in, properties out. This package knows nothing of containers, rows, mrjob or the command line."""

from identifiers.binary.content import Content
from identifiers.tool import Finding, MissingRequirement, Payload, Property, Tool, ToolOptions

__all__ = ["Content", "Finding", "MissingRequirement", "Payload", "Property", "Tool", "ToolOptions"]
