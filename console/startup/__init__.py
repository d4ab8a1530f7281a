"""Starting a process: reading the environment and the secret keys, migrating, and first-run setup."""
