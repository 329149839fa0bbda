"""Corcoran's model on merged vertices: the network, Gaussian sums that never form their matrix, and training."""
