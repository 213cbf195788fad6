"""An input in, members out.

format     the contract that each format keeps
container  what a format is given: the bytes, the limits, and the means to make members
registry   how formats are found, and which of them a file is
reading    nesting, identifiers, and the one place that catches a reader's failure
"""

from archiventory.containers.container import Container
from archiventory.containers.format import ContainerFormat, Signature
from archiventory.containers.member import Member
from identifiers.binary.readable import Cut, Damage, Encrypted

__all__ = ["Container", "ContainerFormat", "Cut", "Damage", "Encrypted", "Member", "Signature"]
