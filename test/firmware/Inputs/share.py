"""share.py MAP FLASH: fails if the runtime's own sections take more."""

import re
import sys
from pathlib import Path

path, limit = sys.argv[1:]
_, kept = Path(path).read_text().split("Linker script and memory map")
section = r"^ \.(?:text|rodata|data|\w+_array)\S*\s+0x\w+\s+(0x\w+) .*libdeadbyte\.a"
flash = sum(int(size, 16) for size in re.findall(section, kept, re.MULTILINE))
print("the runtime takes", flash)
sys.exit(not 0 < flash <= int(limit))
