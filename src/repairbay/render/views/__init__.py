"""Views, which convert each result type to a `Document`."""
