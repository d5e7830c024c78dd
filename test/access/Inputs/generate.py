"""Writes a C file of functions that access a block in many ways.

Each comes twice: as itself, and as a model that only works out whether it would
leave the block. driver.c runs them on blocks of many sizes.
"""

import random
import sys

TYPES = ["u8", "u16", "u32", "u64", "float", "double", "ptr", "u128", "v16", "v32"]
WIDTHS = dict(zip(TYPES, [1, 2, 4, 8, 4, 8, 8, 16, 16, 32], strict=True))


def single_accesses():
    for name in TYPES:
        for verb in ["READ", "WRITE"]:
            yield f"{verb}({name}, p + n);"
            yield f"{verb}({name}, ({name} *)p + n / 8);"
            yield f"{verb}_UNALIGNED({name}, p + n);"
    for name in TYPES[:4]:
        yield f"READ(volatile {name}, p + n);"
        yield f"WRITE(volatile {name}, p + n);"
        for verb in ["ATOMIC_LOAD", "ATOMIC_ADD", "ATOMIC_SWAP"]:
            yield f"{verb}({name}, ({name} *)p + n / 8);"
    for size in [3, 7, 12, 24, 33, 64, 100, 200, "(n & 63)"]:
        yield f"COPY_FROM(p + n, {size});"
        yield f"COPY_TO(p + n, {size});"
        yield f"FILL(p + n, {size});"
    for size in [3, 8, 20]:
        yield f"COMPARE(p + n, {size});"


def loops():
    heads = [
        "for (long i = 0; i < n; i++)",
        "for (int i = 0; i <= n; i++)",
        "for (long i = n; i >= 0; i--)",
        "for (long i = 40; i > -n; i--)",
        "for (long i = 0; i < n; i += 3)",
        "for (unsigned i = 0; i + 1 < (n & 255); i += 2)",
        "for (long j = 0; j < 4; j++) for (long i = j; i < n; i += 4)",
    ]
    for head in heads:
        for name in ["u8", "u32", "double"]:
            for verb in ["READ", "WRITE"]:
                yield f"{head} {verb}({name}, ({name} *)p + i);"
    irregular = [
        ("4000", "if (i == stop(n)) break; READ(T, (T *)p + i);"),
        ("300", "if (Flags[i] < n) WRITE(T, (T *)p + i);"),
        ("300", "if (Flags[i] < n) READ(T, (T *)p + i);"),
        ("n", "READ(T, (T *)p + (Flags[i] & 63));"),
        ("30", "WRITE(T, (T *)p + i * (n / 16));"),
        ("50", "READ(T, p + n); Scratch[i] = i;"),
        ("n", "READ(T, (T *)p + i); if (i == 20) FREE();"),
    ]
    for name in ["u8", "u16", "u64"]:
        for bound, body in irregular:
            yield f"typedef {name} T; for (long i = 0; i < {bound}; i++) {{ {body} }}"


def random_code(rng, depth=0):
    """Neighbouring accesses, whose checks are merged or dropped."""
    for _ in range(rng.randint(2, 6)):
        choice = rng.random()
        if choice < 0.15 and depth < 2:
            yes, no = ("".join(random_code(rng, depth + 1)) for _ in range(2))
            yield f"if (n & {1 << rng.randrange(4)}) {{ {yes} }} else {{ {no} }}"
        elif choice < 0.22 and depth < 2:
            body = "".join(random_code(rng, depth + 1))
            yield f"for (long i = stop(n & 3); i > 0; i--) {{ {body} }}"
        elif choice < 0.28:
            yield f"if ((n & 7) == {rng.randrange(8)}) FREE();"
        else:
            name = rng.choice(TYPES[:7])
            offset = rng.randrange(-8, 72) // WIDTHS[name] * WIDTHS[name]
            verb = rng.choice(["READ", "WRITE"]) + rng.choice(["", "_UNALIGNED"])
            yield f"{verb}(any_{name}, p + {offset});"


def main():
    rng = random.Random(int(sys.argv[1]))
    bodies = [*single_accesses(), *loops()]
    bodies += ["".join(random_code(rng)) for _ in range(60)]
    print('#include "cases.h"')
    for name in TYPES:
        print(f"typedef {name} any_{name} __attribute__((may_alias));")
    for prefix in ["real", "model"]:
        print(f'#include "{prefix}.h"')
        for number, body in enumerate(bodies):
            print(f"CASE void {prefix}{number}(char *p, long n) {{ {body} }}")
    print("const struct Case Cases[] = {")
    for number, body in enumerate(bodies):
        print(f'  {{real{number}, model{number}, "{body}"}},')
    print("  {0}};")


main()
