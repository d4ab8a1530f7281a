"""A lookup's sample: taking it, masking it, showing it, and trying expressions on it."""
