"""Views of a saved inventory. None rescans, and none holds all rows in Python."""
