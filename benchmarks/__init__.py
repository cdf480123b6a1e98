"""cibr beside the tools that people would use instead. Run `python tools/benchmark.py`."""
