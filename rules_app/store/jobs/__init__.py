"""Jobs are stored in the database. Celery, or a thread, only tells a worker that one is ready."""
