"""Running jobs, in a Celery worker or in the server's threads, and finding the jobs that were lost."""
