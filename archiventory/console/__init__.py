"""What a person sees at the terminal: progress, the closing summary, tables."""
