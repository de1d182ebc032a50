"""Time what `--report` adds to `tailbound check`: python benchmarks/report.py FOLDER

Uses the sets of check.py, and writes them to FOLDER unless they are there. Each time is the best of
five runs of the whole process on two threads.
"""

import argparse
from pathlib import Path

from check import ROOT, SIZES, measure, write_chain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tailbound", default=ROOT / "target/release/tailbound")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    print("| set | seconds | with --report | added | page MB |\n|---|--:|--:|--:|--:|")
    for name, size in SIZES.items():
        files = [arguments.folder / f"{name}_{chain}.csv" for chain in range(1, 5)]
        for chain, path in enumerate(files, 1):
            if not path.exists():
                write_chain(path, chain, *size)
        page = arguments.folder / f"{name}.html"
        command = [arguments.tailbound, "check", "--threads", "2", *files]
        plain, _ = measure(command, 5)
        both, _ = measure([*command, "--report", page], 5)
        megabytes = page.stat().st_size / 1e6
        print(f"| {name} | {plain:.3f} | {both:.3f} | {both - plain:.3f} | {megabytes:.2f} |")


if __name__ == "__main__":
    main()
