"""Load a file or an in-memory table as a `RawTable`: columns and their metadata."""
