"""Python imports this as it starts, because `tachograph run` puts this folder on its path."""

import os
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

sys.path[:] = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]

# The installation may have a module of this name too, which ours has hidden.
if (_hidden := PathFinder.find_spec("sitecustomize")) and _hidden.loader:
    sys.modules["sitecustomize"] = module_from_spec(_hidden)
    _hidden.loader.exec_module(sys.modules["sitecustomize"])

try:
    import_module(os.environ["TACHOGRAPH_STARTUP"])
    Path(os.environ["TACHOGRAPH_RECEIPT"]).touch()
except Exception as _error:
    # `tachograph run` misses the receipt and says so. In a rerun, the program would go on to act for real.
    if "TACHOGRAPH_REQUIRED" in os.environ:
        print(f"tachograph: {sys.executable} was stopped before it began: {_error}", file=sys.stderr, flush=True)
        os._exit(2)
os.environ.pop("TACHOGRAPH_REQUIRED", None)  # The program may start other Pythons, such as a tool's server.
