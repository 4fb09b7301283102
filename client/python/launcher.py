#!python
"""The wheel's hybcc, hybctl and hybd. Each runs the program of its name from the package, which it does not import."""

import importlib.util
import os
import signal
import sys
from pathlib import Path

package = importlib.util.find_spec("hyb")
if package is None or package.origin is None:
    sys.exit("the package hyb is not installed")
program = Path(package.origin).with_name("_programs") / "bin" / Path(__file__).name
signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
os.execv(program, [str(program), *sys.argv[1:]])
