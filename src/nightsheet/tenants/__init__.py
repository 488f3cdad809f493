"""Who the reports are for."""
