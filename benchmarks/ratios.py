"""The whole command beside its peers. A ratio is their time over ours."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.corpus import MEMBERS, WORK, Corpus
from benchmarks.droid import time_droid
from benchmarks.timing import OURS, heading, in_turn, pinned, row, run, scan
from identifiers.java import jars
from identifiers.java.runtime import find_java
from identifiers.pronom.releases import in_use

HERE = Path(__file__).parent
TINY_ZIP = HERE.parent / "samples" / "containerfile.zip"


def peer(*args):
    return float(subprocess.check_output(pinned([sys.executable, "-m", "benchmarks.peers", *args], 1)).split()[-1])


def compare(work, against, ours, theirs, goal):
    row(work, against, f"{ours:.2f}", f"{theirs:.2f}", f"**{theirs / ours:.2f}**", goal)


def start_table():
    heading("Work", "Against", "Ours, s", "Theirs, s", "Ratio", "Goal")


def time_throughput(rounds):
    from tests.slow.tika_server import tika_server

    corpus, droids = Corpus(), []
    scan(TINY_ZIP)

    def droid_cold():
        droids.append(time_droid(corpus.zip, in_use(), passes=2))
        return droids[-1].cold

    timers = {
        "droid": lambda: scan("--tools", "droid", corpus.warcs).seconds,
        "droid on a ZIP": lambda: scan("--tools", "droid", corpus.zip).seconds,
        "siegfried": lambda: peer("siegfried"),
        "FastWARC": lambda: peer("fastwarc"),
        "DROID, cold": droid_cold,
        "DROID, warm": lambda: droids[-1].warm,
        "stack": lambda: scan(corpus.warcs).seconds,
        "Tika": lambda: peer("tika"),
        "libmagic": lambda: peer("libmagic"),
        "two cores": lambda: scan(corpus.warcs, cores=2).seconds,
        "two cores, one WARC": lambda: scan(corpus.one_warc, cores=2).seconds,
    }
    took = dict(zip(timers, in_turn(timers.values(), rounds), strict=True))
    with tika_server() as url:
        took["loop"] = peer("usual_loop", url)

    droid, stack = "`--tools droid`, one core", "Default stack, one core"
    cold_parts = sum(took[part] for part in ("FastWARC", "DROID, cold", "Tika", "libmagic"))
    start_table()
    compare(droid, "siegfried through pygfried", took["droid"], took["siegfried"], 3)
    compare(f"{droid}, on a ZIP", "the same", took["droid on a ZIP"], took["siegfried"], 3)
    compare(droid, "FastWARC and warm DROID", took["droid"], took["FastWARC"] + took["DROID, warm"], 2.5)
    compare(stack, "FastWARC, DROID, Tika and libmagic, each from cold", took["stack"], cold_parts, 1.4)
    compare(stack, "warcio, Fido, a Tika server and python-magic in a loop", took["stack"], took["loop"], 10)
    compare("Default stack, two cores, ten WARCs", "our one core", took["two cores"], took["stack"], 1.6)
    compare("Default stack, two cores, one WARC", "our one core", took["two cores, one WARC"], took["stack"], 1.6)
    print("\nµs a member: " + "; ".join(f"{name} {seconds * 1e6 / MEMBERS:.0f}" for name, seconds in took.items()))


def time_start_up(rounds):
    java, class_path = find_java().home / "bin", os.pathsep.join(map(str, [WORK, *jars.class_path()]))
    subprocess.run([java / "javac", "-proc:none", "-cp", class_path, "-d", WORK, HERE / "LoadTika.java"], check=True)
    commands = [
        [*OURS, "-q", TINY_ZIP],
        [java / "java", "-cp", class_path, "LoadTika"],
        [*OURS, "--help"],
        [*OURS, "--version"],
        [sys.executable, "-c", "import mrjob.job"],
    ]
    timers = [lambda command=command: run(command, stderr=subprocess.DEVNULL).seconds for command in commands]
    tiny, jvm, help_, version, mrjob = in_turn(timers, 3 * rounds)
    start_table()
    compare("A tiny ZIP, default stack", "a bare JVM that loads Tika", tiny, jvm, 0.5)
    compare("`--help`", "importing `mrjob.job`", help_, mrjob, 0.6)
    compare("`--version`", "the same", version, mrjob, 0.6)


def time_mapper(rounds):
    """A mapper's time is Hadoop's own count for the task, so it includes the task's JVM and all our start-up."""
    from tests.cluster.services.hadoop import hdfs, yarn

    corpus = Corpus()
    with hdfs() as cluster, yarn(cluster), tempfile.TemporaryDirectory() as scratch:
        subprocess.run([*OURS, "pack", f"{scratch}/env.tar.gz"], check=True, capture_output=True)
        folder = cluster.new_folder()
        env = cluster.client.upload(f"{folder}/env.tar.gz", f"{scratch}/env.tar.gz")
        big = cluster.client.upload(f"{folder}/all.warc.gz", str(corpus.one_warc))
        tiny = cluster.client.upload(f"{folder}/tiny.zip", str(TINY_ZIP))

        def mapper(path):
            command = [*OURS, "-r", "hadoop", "--no-conf", "-v", "--env", f"hdfs://{env}", f"hdfs://{path}"]
            log = subprocess.run(command, env=cluster.env, capture_output=True, check=True).stderr.decode()
            return int(re.search(r"Total time spent by all map tasks \(ms\)=(\d+)", log)[1]) / 1000

        # Neither is pinned: a mapper cannot be, and has one worker.
        def local(path):
            return scan("--num-cores", 1, path, cores=2).seconds

        timers = [lambda: mapper(big), lambda: mapper(tiny), lambda: local(corpus.one_warc), lambda: local(TINY_ZIP)]
        on_yarn, yarn_start, here, start = in_turn(timers, rounds)
    start_table()
    compare("A mapper on YARN, whole task", "our local runner", on_yarn, here, "")
    compare("A mapper on YARN, less a tiny ZIP's task", "the same", on_yarn - yarn_start, here - start, 0.85)
