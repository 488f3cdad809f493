"""Where everything lands when Tables change their height, and the references that follow it."""
