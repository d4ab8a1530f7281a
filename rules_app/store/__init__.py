"""Versions as rows, who may open them, the change log and the job queue."""
