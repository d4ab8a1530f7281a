"""Installed by `interlock-client` as console/client.py, where it loads the client from `_interlock_client`.

If both distributions installed console/client/, removing either would delete the other's files. When
`interlock` is installed too, Python prefers its package to this module.
"""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _interlock_client import *  # noqa: F403
else:
    _spec = spec_from_file_location(__name__, Path(__file__).parents[1] / "_interlock_client/__init__.py")
    sys.modules[__name__] = module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules[__name__])
