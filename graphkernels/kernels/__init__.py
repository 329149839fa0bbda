"""The kernel interface and every kernel."""
