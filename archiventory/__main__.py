import sys

from archiventory.cli.main import main

sys.exit(main())
