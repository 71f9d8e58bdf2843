"""Write a result to a file, in the format that its extension names."""
