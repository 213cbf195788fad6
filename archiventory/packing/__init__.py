"""The archive that lets a bare cluster node run a scan.

bin/python        the way in: a script that runs libexec/python
lib/              Python's own library, libmagic, libarchive, and the shared libraries that they and the packages need
packages/         archiventory, its plug-ins and their requirements
java/             a Java runtime
magic/            libmagic's databases
cache/            jars, signatures and models
"""
