"""The example workspace and the data of its shop."""
