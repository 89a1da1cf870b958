"""Runs the `hermes` command, and ends without tearing the interpreter down.

In the October build a native worker thread sometimes calls into Python during that teardown, and the process crashes
after its work is done.
"""

import atexit
import os
import runpy
import sys

code = 0
try:
    runpy.run_module("hermes_cli.main", run_name="__main__", alter_sys=True)
except SystemExit as end:
    code = end.code or 0
if not isinstance(code, int):
    print(code, file=sys.stderr)
    code = 1
atexit._run_exitfuncs()
sys.stdout.flush()
sys.stderr.flush()
os._exit(code)
