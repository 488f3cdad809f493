"""One Excel report per tenant, every night."""
