"""The web interface: an ASGI server with a JSON API and server-rendered pages."""
