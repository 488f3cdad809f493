"""The template that a report gets when it names none."""
