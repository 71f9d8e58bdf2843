"""The HTML report. Python serialises the data, and JavaScript renders it."""
