"""Writers, which serialize a `Document` for one medium."""
