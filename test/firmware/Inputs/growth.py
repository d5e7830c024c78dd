"""growth.py PLAIN CHECKED FLASH RAM: fails if the image grew by more."""

import subprocess
import sys


def sizes(image):
    row = subprocess.check_output(["llvm-size", image], text=True).splitlines()[1]
    text, data, bss = map(int, row.split()[:3])
    return text + data, data + bss


plain, checked, flash, ram = sys.argv[1:]
limits = int(flash), int(ram)
growth = [
    after - before for before, after in zip(sizes(plain), sizes(checked), strict=True)
]
print("flash and RAM grew by", growth)
sys.exit(any(grown > limit for grown, limit in zip(growth, limits, strict=True)))
