"""Identify every file inside web archives, ZIPs and the other containers that `archiventory tools` lists.
Rows have four columns: Identifier, Tool, Property, Value.

examples:
  archiventory crawls/                       rows on standard output
  archiventory --format csv a.zip > a.csv    for a spreadsheet
  archiventory -o inventory crawls/          save them; then: archiventory report inventory
  archiventory -o inventory --resume crawls/ go on after an interruption, or add what is new
  archiventory --add exif photos.zip         more than the format
  curl -s URL | archiventory -               one file from standard input
  archiventory -r hadoop --env env.tar.gz -o hdfs:///inventory hdfs:///crawls
"""

import argparse

from archiventory.cli import options
from archiventory.cli.main import COMMANDS

RUNNERS = ("local", "inline", "hadoop", "spark")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.prog = "archiventory"
    parser.usage = "archiventory [scan] [options] INPUT...\n       archiventory COMMAND [--help] ..."
    commands = "\n".join(f"  {name:<12}{summary}" for name, summary in COMMANDS.items())
    parser.epilog = (
        f"commands:\n{commands}\n\n"
        "exit status: 0 no error row; 3 finished with error rows; 2 wrong usage; 1 could not run or finish"
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")

    inputs = parser.add_argument_group("inputs")
    options.add_input_options(inputs)
    add = inputs.add_argument
    add("-d", "--dir", action="append", default=[], help="a folder of containers; with -r hadoop, one of lists in HDFS")
    add("--skip-known", metavar="INVENTORY_OR_LIST", help="give one row, and run no tool, for these hashes")

    options.add_stack_options(parser.add_argument_group("tools"))

    add = parser.add_argument_group("output").add_argument
    add("--format", choices=("tsv", "csv", "jsonl"), help="of standard output (default tsv)")
    add("-o", "--output-dir", metavar="DIR", help="save an inventory there; adds the tools record and hash")
    add("--resume", action="store_true", help="continue that inventory with unfinished, new and changed inputs")
    add("--gzip", action="store_true", help="compress its parts")
    add("--collection", metavar="NAME", help="its name (default: the folder's)")
    add("-q", "--quiet", action="store_true", help="no progress and no summary")

    add = parser.add_argument_group("running").add_argument
    add("-r", "--runner", choices=RUNNERS, default="local", help="default: local, on all cores")
    add("--num-cores", type=options.positive, metavar="N", help="the most workers on this machine")

    add = parser.add_argument_group("on a cluster").add_argument
    add("--env", metavar="ARCHIVE", help="the archive from `archiventory pack`, for the nodes")
    add("--mapper-mb", type=int, default=128, metavar="N", help="small inputs share a mapper up to this (default 128)")
    add("--wave", type=options.positive, default=2000, metavar="N", help="mappers a job (default 2000)")
    add("--shared-files", action="store_true", help="nodes see local inputs at the same paths, so copy none")
    add("--mrjob-help", action="store_true", help="list mrjob's own options (-c, -D, --hadoop-bin...), which all work")


def parse(parser: argparse.ArgumentParser, argv: list[str]) -> argparse.Namespace:
    args, unknown = parser.parse_known_intermixed_args(argv)
    args.mrjob_args = []
    if unknown:
        from archiventory.runners.mrjob_options import split_mrjob_options

        mrjob_args, ours = split_mrjob_options(parser, argv)
        args = parser.parse_intermixed_args(ours)
        args.mrjob_args = mrjob_args
    if not (args.inputs or args.list or args.dir or args.version or args.mrjob_help):
        parser.error("name an input: a file, folder, glob or URI. See --help")
    if not args.output_dir and (args.resume or args.gzip or args.collection):
        parser.error("--resume, --gzip and --collection need -o DIR")
    if args.output_dir and args.format not in (None, "tsv"):
        parser.error(f"--format is for standard output; after -o, run `archiventory export DIR --as {args.format}`")
    return args


def run(args: argparse.Namespace) -> int:
    if args.version:
        from archiventory.cli.main import main

        return main(["--version"])
    if args.mrjob_help:
        from archiventory.runners.mrjob_options import print_mrjob_help

        print_mrjob_help(args.runner)
        return 0
    from archiventory.cli.scan_run import scan

    return scan(args)
