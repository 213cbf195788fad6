"""What Metadata Digger does with photos: its names for their tags, and the search for similar ones."""
