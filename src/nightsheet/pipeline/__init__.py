"""A run's way from slot to file, as plain functions that know nothing of Celery."""
