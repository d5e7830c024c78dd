"""Compares deadbyte's time and memory with AddressSanitizer's, as Markdown."""

import argparse
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import geometric_mean

import chart
from measure import Cost, compare
from programs import VARIANTS, Builder, Built, Program

HERE = Path(__file__).resolve().parent
ALWAYS = ["plain", "asan", "deadbyte"]
OPERATIONS = Program(HERE / "micro/operations.c")
# The cases of that program, each with the counts that it runs with.
RATES = {
    "1-thread": [20_000_000],
    "2-threads": [20_000_000],
    "64-threads": [20_000_000],
    "across-threads": [20_000_000],
    "start-and-exit": [0],
}
SCALING = {
    "poison-lookalike": [20_000_000, 200_000_000],
    "grow-by-one": [10_000, 100_000],
    "idle-buffers": [100_000, 1_000_000],
    "large-blocks": [20_000, 200_000],
    "short-threads": [10_000, 100_000],
    "fork-from-heap": [200, 2000],
    "live-blocks": [5_000_000, 50_000_000],
}


def print_row(cells: Iterable[str]) -> None:
    first, *rest = cells
    print(f"| {first:28} |", *(f"{cell:>13} |" for cell in rest), flush=True)


def print_head(title: str, columns: list[str]) -> None:
    print()
    print_row([title, *columns])
    print_row(["---", *["---:"] * len(columns)])


def print_ratios(
    title: str,
    figures: dict[Program, dict[str, float]],
    unit: Callable[[float], str],
) -> None:
    """Prints plain's own figure, and the others' as multiples of it."""
    others = [name for name in next(iter(figures.values())) if name != "plain"]
    print_head(title, ["plain", *others, "asan/deadbyte"])
    ratios = {
        program: [
            *(row[name] / row["plain"] for name in others),
            row["asan"] / row["deadbyte"],
        ]
        for program, row in figures.items()
    }
    for program, row in ratios.items():
        label = program.source.stem + (" (held out)" if program.is_held_out else "")
        print_row(
            [label, unit(figures[program]["plain"]), *(f"{each:.2f}" for each in row)]
        )
    for label, rows in {
        "**geometric mean**": list(ratios.values()),
        "**held out alone**": [ratios[each] for each in ratios if each.is_held_out],
    }.items():
        if rows:
            means = map(geometric_mean, zip(*rows, strict=True))
            print_row([label, "", *(f"{mean:.2f}" for mean in means)])


def build_all(
    builder: Builder, programs: list[Program], variants: list[str]
) -> dict[Program, dict[str, Built]]:
    compiled = [name for name in variants if not VARIANTS[name].runner]
    with ProcessPoolExecutor() as pool:
        for job in [
            pool.submit(builder.make, p, v) for p in programs for v in compiled
        ]:
            job.result()
    return {p: {v: builder.make(p, v) for v in variants} for p in programs}


def report_workloads(
    built: dict[Program, dict[str, Built]], runs: int, image: Path
) -> None:
    costs = {
        program: compare(
            {v: each.command for v, each in row.items() if not VARIANTS[v].runner}, runs
        )
        for program, row in built.items()
    }
    # Valgrind is too slow to repeat, or for noise to matter. It uses one core.
    with ProcessPoolExecutor() as pool:
        slow = {
            (program, v): pool.submit(compare, {v: each.command}, 1)
            for program, row in built.items()
            for v, each in row.items()
            if VARIANTS[v].runner
        }
        for (program, _), job in slow.items():
            costs[program] |= job.result()

    def pick(figure: Callable[[Cost], float]) -> dict[Program, dict[str, float]]:
        return {p: {v: figure(c) for v, c in row.items()} for p, row in costs.items()}

    print_ratios("Time", pick(lambda cost: cost.seconds), "{:.2f} s".format)
    print_ratios(
        "Peak memory", pick(lambda cost: cost.peak_kb / 1024), "{:.0f} MB".format
    )
    slowdowns = {
        program.source.stem: (
            row["asan"] / row["plain"],
            row["deadbyte"] / row["plain"],
        )
        for program, row in pick(lambda cost: cost.seconds).items()
    }
    image.write_text(chart.draw(slowdowns))
    print(f"\nThe chart is in {image}")


def report_builds(builder: Builder, programs: list[Program]) -> None:
    def pick(
        figure: Callable[[Program, str], float],
    ) -> dict[Program, dict[str, float]]:
        return {p: {v: figure(p, v) for v in ALWAYS} for p in programs}

    seconds = pick(lambda program, name: builder.make(program, name).compile_seconds)
    print_ratios("Compile time", seconds, "{:.1f} s".format)
    print_ratios(
        "Code size", pick(builder.code_bytes), lambda size: f"{size / 1024:.0f} KB"
    )


def report_operations(
    builds: dict[str, Built], cases: dict[str, list[int]], runs: int
) -> None:
    print_head("Case and count", [*builds, "asan/deadbyte"])
    for case, counts in cases.items():
        for count in counts:
            commands = {
                v: [*each.command, case, str(count)] for v, each in builds.items()
            }
            costs = compare(commands, runs, times=1 if count else 200)
            ratio = costs["asan"].seconds / costs["deadbyte"].seconds
            cells = (
                f"{c.seconds * 1000:,.1f} ms, {c.peak_kb / 1024:.0f} MB"
                for c in costs.values()
            )
            print_row([f"{case} {count:,}", *cells, f"{ratio:.2f}"])


def main() -> None:
    workloads = {
        source.stem: Program(source) for source in sorted(HERE.glob("workloads/*.c*"))
    }
    cases = RATES | SCALING
    groups = {
        "workloads": list(workloads),
        "rates": list(RATES),
        "scaling": list(SCALING),
    }
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        default=["workloads"],
        help=f"any of: {', '.join([*groups, *workloads, *cases])}",
    )
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--runs", type=int, default=3, help="with 0, only compile")
    parser.add_argument(
        "--also", action="append", default=[], choices=VARIANTS, help="a further column"
    )
    options = parser.parse_args()
    names = [each for name in options.names for each in groups.get(name, [name])]
    if unknown := set(names) - {*workloads, *cases}:
        parser.error(f"there is no benchmark called {min(unknown)}")
    variants = [v for v in VARIANTS if v in [*ALWAYS, *options.also]]

    builder = Builder(options.build)
    if programs := [workloads[name] for name in names if name in workloads]:
        built = build_all(builder, programs, variants)
        if options.runs:
            report_workloads(built, options.runs, builder.folder / "time.svg")
        else:
            report_builds(builder, programs)
    if chosen := {name: cases[name] for name in names if name in cases}:
        builds = build_all(builder, [OPERATIONS], variants)[OPERATIONS]
        if options.runs:
            report_operations(builds, chosen, options.runs)


if __name__ == "__main__":
    main()
