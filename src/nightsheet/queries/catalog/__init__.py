"""What a source says about its own tables and functions."""
