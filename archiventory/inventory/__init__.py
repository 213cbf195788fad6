"""A saved run. docs/inventory.md describes the format.

folder, manifest, ledger, parts, signatures    its files
writer, lock                                   how it is written, so that it can be continued from any moment
resume, moves                                  what a further scan has left to do
tables                                         how views read it
"""
