"""outcome.py COMMAND...: runs it, then prints its output and how it ended."""

import resource
import signal
import subprocess
import sys

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
status = subprocess.run(sys.argv[1:], stderr=subprocess.STDOUT, check=False).returncode
print(f"died of {signal.Signals(-status).name}" if status < 0 else f"status {status}")
