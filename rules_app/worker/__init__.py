"""Running jobs, in a Celery worker or a thread, and sweeping for what was lost."""
