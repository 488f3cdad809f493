"""What a report is, and how one tenant's workbook is built from it."""
