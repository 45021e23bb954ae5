"""The companion package of the course book *High-Dimensional Regression*."""

import lazy_loader

__version__ = "0.4.0"

# The names are listed in __init__.pyi. Each loads on first use, so `hdreg --help` is instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
