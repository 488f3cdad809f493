"""The one writer: a template is prepared once, and then filled for each tenant."""
