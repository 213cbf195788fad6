"""Gathering from the web: a small crawler, and the files that Openverse takes."""
