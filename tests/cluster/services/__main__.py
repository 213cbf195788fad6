"""Keeps HDFS and YARN running until it is interrupted:  python -m tests.cluster.services ENV_FILE

After `. ENV_FILE`, a shell has the `hadoop` command, and the tests use this cluster instead of starting their own.
"""

import contextlib
import shlex
import signal
import sys
from pathlib import Path

from tests.cluster.services.hadoop import RUNNING_VARIABLE, hdfs, yarn

if len(sys.argv) != 2:
    sys.exit(__doc__)
signal.signal(signal.SIGTERM, signal.default_int_handler)
with contextlib.suppress(KeyboardInterrupt), hdfs() as hadoop, yarn(hadoop):
    variables = hadoop.variables | {RUNNING_VARIABLE: str(hadoop.home)}
    Path(sys.argv[1]).write_text("".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items()))
    print(f"{hadoop.uri} and {hadoop.resource_manager} are up", flush=True)
    signal.pause()
