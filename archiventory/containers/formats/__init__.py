"""The built-in formats, a folder or file each. They register through entry points, as anyone else's would."""
