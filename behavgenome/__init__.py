"""Animal tracking and husbandry logs as genome tracks: a day is a chromosome, a millisecond a base.

`__init__.pyi` lists the names. Each loads on first use, so that importing the package costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
