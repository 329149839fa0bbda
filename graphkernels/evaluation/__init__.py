"""Folds, parameter search, statistics and results."""
