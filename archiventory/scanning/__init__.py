"""Members x tools -> rows. `Pool.scan` is the one scan function, whichever runner calls it.

plan      what to run, checked once before any work
pool      hands out inputs, supervises workers and puts their rows in order
worker    one process: reads inputs in batches, and runs the stack over them
"""
