"""Turns a report's SQL into SQL that sees one tenant only, in that tenant's time."""
