"""What the tools exif, thumbnail and labels know about pictures."""
