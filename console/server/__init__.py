"""What a server process needs: middleware, error pages and its database connections."""
