"""The block plan, and the threads, cluster and disk store that run it."""
