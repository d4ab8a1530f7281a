"""What the layers above share: agents and versions in the database, access checks and the job queue."""
