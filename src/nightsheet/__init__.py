"""One Excel report per tenant, every night."""

import os

# Batches are small, and run side by side on our own threads. Polars' threads would only add a hand-over to each step.
os.environ.setdefault("POLARS_MAX_THREADS", "1")
