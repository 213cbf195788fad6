"""Members -> files named by their SHA-256, and a catalogue of where each was seen.

It is an action of the scan's pool, so it has a scan's readers, workers and shelter from crashes.

choice     which members are wanted
picking    reads only the named members of an input, by seeking where their offsets are known
inventory  a saved inventory as the input: how it was read, and what each member's bytes must be
naming     a payload's type, by content, and the extension for it
staging    the action: in a worker, writes each wanted payload to a waiting room
extract    runs that, and gives what it finds to a folder or a stream
folder     in the main process, gives staged payloads their places and catalogues them
catalogue  the database
"""
