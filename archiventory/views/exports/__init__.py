"""The formats of `export`, one module each. A writer takes an inventory, a Selection and a local path to write at."""
