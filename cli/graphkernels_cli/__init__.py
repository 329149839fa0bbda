"""The `gk` command: options and printing."""
