"""Members -> files named by their SHA-256, and a catalogue of where each was seen.

It is a scan whose one tool writes payloads out, so it has a scan's readers, workers and shelter from crashes.

choice     which members are wanted
picking    reads only the named members of an input, by seeking where their offsets are known
sources    the inputs, from paths or from a saved inventory
kinds      a payload's type, by content, and the extension for it
staging    the tool: in a worker, writes each wanted payload to a waiting room
layout     the names in the folder
folder     in the main process, gives staged payloads their places and catalogues them
catalogue  the database
finds      runs the scan, and reads its rows
extract    the two ways out: to a folder, and to a stream
"""
