"""Chromium settings for the report's tests and benchmark."""

# Without these, Chromium contacts its vendor's hosts at start-up.
CHROMIUM_ARGUMENTS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
