"""Readers, converters and named data sets."""
