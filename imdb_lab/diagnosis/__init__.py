"""Putting stored models through probes and other data. Nothing here trains or chooses."""
