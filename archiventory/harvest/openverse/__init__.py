"""Openverse's files: made from the rows of the tool `links`, and loaded into its table of images."""
