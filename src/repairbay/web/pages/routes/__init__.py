"""The route handlers that return HTML and static files."""
