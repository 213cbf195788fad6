"""DROID's rules over PRONOM's signature files. docs/droid.md explains how the parts fit."""
