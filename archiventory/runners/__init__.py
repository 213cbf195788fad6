"""What gets the job running: one module a runner, each with `run(launch)`."""

import sys

# mrjob imports distutils. Where setuptools stands in for that, loading it would take longer than a small scan.
if _stand_in := sys.modules.get("_distutils_hack"):
    _stand_in.remove_shim()
