"""The built-in tools, one file each. They register through entry points, as anyone else's would."""
