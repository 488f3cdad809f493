"""The tenant portal, the operator dashboard and the HTTP API."""
