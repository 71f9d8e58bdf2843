"""Checking, repairing and compacting a catalogue."""
