"""The running Python and its standard library."""

import os
import re
import sys
from pathlib import Path

from archiventory.packing.contents import Contents, tree

_HERE = Path(__file__).parent
# Packages, tests, build files, and what needs a terminal or a screen, with the libraries that those would bring.
_UNWANTED = re.compile(
    r"site-packages|dist-packages|config-.*|sitecustomize.py|test|idlelib|turtledemo|tkinter|curses|ensurepip|lib2to3"
    r"|pydoc_data|(_tkinter|_curses\w*|readline|_g?dbm|nis|_test\w*|_ctypes_test|xx\w*)\..*so"
)


def interpreter() -> Contents:
    library = Path(os.__file__).parent
    name = f"{sys.platlibdir}/{library.name}"
    unwanted = {
        path.name for path in (*library.iterdir(), *library.glob("lib-dynload/*")) if _UNWANTED.fullmatch(path.name)
    }
    return tree(library, name, unwanted) | {
        "bin/python": _HERE / "python.sh",
        "libexec/python": Path("/proc/self/exe").resolve(),
        f"{name}/sitecustomize.py": _HERE / "on_node.py",
    }
