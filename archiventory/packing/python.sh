#!/bin/sh
# The packed Python. Its sitecustomize module does the rest of the set-up.
# Only the shell's own commands are used, since a task may have no PATH.
case $0 in */*) bin=${0%/*} ;; *) bin=. ;; esac
root=$(CDPATH='' cd -P -- "$bin/.." && pwd) || exit 1
unset PYTHONHOME PYTHONPLATLIBDIR PYTHONPYCACHEPREFIX
LD_LIBRARY_PATH=$root/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$root/libexec/python" -s -B -X utf8 "$@"
