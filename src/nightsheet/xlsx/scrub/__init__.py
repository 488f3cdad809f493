"""Removing what a template remembers of its sample rows and of the machine it was made on."""
