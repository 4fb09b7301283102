#!python
"""The wheel's hybcc, hybctl and hybd. Each runs the program of its name from the package, which it does not import."""

import importlib.util
import os
import signal
import sys

package = importlib.util.find_spec("hyb")
if package is None or package.origin is None:
    sys.exit("the package hyb is not installed")
program = os.path.join(os.path.dirname(package.origin), "_programs", "bin", os.path.basename(__file__))
signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
os.execv(program, [program, *sys.argv[1:]])
