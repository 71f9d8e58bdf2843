"""The version of the storage format."""

FORMAT_VERSION = 2
