"""A first workspace for a database, proposed from its schema and a look at its rows."""
