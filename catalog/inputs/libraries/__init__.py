"""Reads libraries of model SEDs into a catalogue."""
