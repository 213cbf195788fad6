"""Members x an action -> results. `Pool.scan` is the one scan function, whichever runner or command calls it.

plan      what to run, checked once before any work
action    what is done with each member; `stack` is the action that runs the tools and makes rows
pool      hands out inputs, supervises workers and puts their results in order
worker    one process: reads inputs in batches, and runs the action over them
"""
