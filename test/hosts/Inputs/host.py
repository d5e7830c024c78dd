import ctypes
import sys

library = ctypes.CDLL(sys.argv[1])
libc = ctypes.CDLL("libc.so.6")
library.make.restype = libc.malloc.restype = ctypes.c_void_p

for size in range(1, 300):
    libc.free(ctypes.c_void_p(library.make(size)))
    block = ctypes.c_void_p(libc.malloc(size + 1))
    library.use(block, size + 1)
    library.drop(block)

block = ctypes.c_void_p(library.make(24))
library.drop(block)
if len(sys.argv) > 2:
    library.peek(block)
