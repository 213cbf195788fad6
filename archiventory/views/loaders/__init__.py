"""Loads an inventory's members into Solr or a database."""
