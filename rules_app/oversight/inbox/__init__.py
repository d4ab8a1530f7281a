"""Staff deciding held requests: the inbox, verdicts, email, and free-standing requests by form."""
