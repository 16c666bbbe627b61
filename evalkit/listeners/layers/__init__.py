"""The large layers of the networks, in the type and kernels that a device is fastest in."""
