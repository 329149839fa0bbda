"""Numerics on plain arrays. Nothing here knows a graph or a kernel."""
