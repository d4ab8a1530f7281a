"""What an operator needs: backups, keys, logs, and how the installation is doing."""
