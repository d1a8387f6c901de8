"""Every module here is a suite: see the package's docstring."""
