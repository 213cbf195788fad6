import random
import shutil

from tests.scan.helpers import SAMPLES, make_zip


def make_collection(folder):
    """The samples, with damaged containers, awkward names, and enough bytes for more than one mapper."""
    shutil.copytree(SAMPLES, folder)
    crawl = (SAMPLES / "crawl-2015.warc.gz").read_bytes()
    (folder / "cut.warc.gz").write_bytes(crawl[:3000])
    (folder / "hole.warc.gz").write_bytes(crawl[:2000] + bytes(100) + crawl[2100:])
    (folder / "empty.warc.gz").touch()
    make_zip(folder / "no entries.zip", [])
    make_zip(folder / "br1.zip", ["decoy"])
    make_zip(folder / "br[1].zip", ["tab\t.txt", "line\nbreak", "cr\r", "back\\slash", "é☃\u2028"])
    make_zip(folder / "deep" / "é b.zip", {"noise": random.Random(1).randbytes(1 << 20)})
    return folder
