"""The likelihood of one object's data, evaluated in batches."""
