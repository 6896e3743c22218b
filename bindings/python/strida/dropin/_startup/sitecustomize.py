"""Python runs this as it starts, in each process that descends from one that called `install`."""

import json
import os
import sys
from importlib import import_module
from importlib.util import find_spec

sys.path.remove(os.path.dirname(__file__))

# The process may be another Python, which has no strida.
if "STRIDA_DROPIN" in os.environ and find_spec("strida") and find_spec("strida.dropin"):
    import_module("strida.dropin").install(**json.loads(os.environ["STRIDA_DROPIN"]))

# This file hid any other of its name, which Python would have run.
_this = sys.modules.pop(__name__)
sys.modules[__name__] = import_module(__name__) if find_spec(__name__) else _this
