"""CSV and xlsx import (file to `CellGrid` to `SheetRow`s to an `ImportRows` move) and export (via `OutputSheet`)."""
