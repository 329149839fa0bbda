"""Predictors built on kernels, neural baselines and saved models."""
