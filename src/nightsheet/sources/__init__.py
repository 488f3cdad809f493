"""Read-only connections to the application's databases, and their rows as column batches."""
