"""The Django project: settings, accounts and roles, and the `interlock` command."""
