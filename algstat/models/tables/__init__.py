"""Models of probability tables. Most are products of kernels: see `kernel_chart`, then `blocks`."""
