"""Runs a command on a terminal, and prints its output with ESC made visible."""

import os
import pty
import subprocess
import sys

ours, theirs = pty.openpty()
subprocess.run(sys.argv[1:], stdout=theirs, stderr=theirs, check=False)
os.close(theirs)
output = b""
try:
    while piece := os.read(ours, 65536):
        output += piece
except OSError:
    pass
print(output.decode().replace("\033", "ESC").replace("\r", ""))
