"""Timings through the public interface, beside the installed peers. Run `python -m benchmarks`."""
