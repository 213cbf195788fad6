"""Make the archive that lets a bare cluster node run a scan: Python, packages, libmagic, Java, jars and signatures.

examples:
  archiventory pack
  archiventory pack hdfs:///apps/archiventory-env.tar.gz
  archiventory pack --add labels      with the object detector and its model
  archiventory pack --with numpy      with an installed package that a tool of your own imports
"""

import argparse

from packaging.requirements import Requirement

from archiventory.cli import options
from archiventory.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("archive", nargs="?", default="archiventory-env.tar.gz", help="a path or URI (default: %(default)s)")
    add("--add", type=options.names, action="extend", default=[], metavar="A,B", help="tools that must be in it")
    add("--with", dest="others", type=Requirement, action="append", default=[], metavar="PACKAGE", help="pack it too")
    options.add_settings_options(parser)


def run(args: argparse.Namespace) -> int:
    from archiventory.packing.archive import pack
    from archiventory.scanning.plan import Plan
    from archiventory.storage import public_uri

    if not args.archive.endswith((".tar.gz", ".tgz")):
        raise UsageError("the archive's name must end in .tar.gz or .tgz, or Hadoop will not unpack it")
    packed = pack(args.archive, Plan.of(options.settings_from(args), args.add), args.others)
    print(f"{public_uri(args.archive)}: {packed.size / 1e6:.0f} MB, {packed.unpacked_size / 1e6:.0f} MB unpacked")
    print(f"It holds: {', '.join(packed.holds)}")
    print(f"Its tools: {', '.join(packed.tools)}")
    print(f"A node needs: {'; '.join(packed.node_needs)}")
    return 0
