"""Operating an installation: backups, key rotation, logs, status and metrics."""
