"""What Hadoop and Spark share.

waves     the launcher: submits a wave of mappers, then merges and commits what they wrote
shipment  what travels to the nodes: the environment, plug-ins, signatures, local inputs
orders    what the launcher tells a mapper, and what it hears back
mapper    the job's script on a node
client    mrjob's runners, made to report progress and causes
merge     from the mappers' files to an inventory's parts, or to standard output
"""
