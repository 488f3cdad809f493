"""The record of every run. It alone decides what runs, when, and which file counts."""
