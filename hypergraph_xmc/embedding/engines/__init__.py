"""The engines that descend on the losses: numba on a CPU, and torch on any device."""
