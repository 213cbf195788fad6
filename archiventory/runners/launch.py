"""What every runner is given."""

from collections.abc import Sequence
from dataclasses import dataclass

from archiventory.console.progress import Progress
from archiventory.inputs import Source
from archiventory.inventory.writer import InventoryWriter
from archiventory.output import RowPrinter
from archiventory.scanning.plan import Plan, Versions


@dataclass
class ClusterOptions:
    env: str | None
    """The archive from `pack`."""
    mapper_bytes: int
    wave_mappers: int
    shared_files: bool


@dataclass
class Launch:
    runner: str
    plan: Plan
    versions: Versions
    sources: Sequence[Source]
    """Those still to do."""
    output: InventoryWriter | RowPrinter
    progress: Progress
    mrjob_args: Sequence[str]
    """mrjob's own options, as the user gave them."""
    cores: int | None
    cluster: ClusterOptions
