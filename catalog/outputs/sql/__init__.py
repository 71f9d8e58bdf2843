"""Query execution: saved queries, column metadata and text output."""
