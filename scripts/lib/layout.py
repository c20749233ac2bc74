"""Checks that the folders under src stay small, and that those of src/drain include each other in one direction only.

usage: layout.py [SRC]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

MOST_PARTS = 20
# A folder of src/drain may include only those before it. The files directly in src/drain come last.
DRAIN_ORDER = "types state memory view claims pods turns gates gangs phases schedule reports writers preview".split()
INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')


def folders(root: Path) -> Iterator[Path]:
    yield root
    for each in sorted(root.iterdir()):
        if is_folder(each):
            yield from folders(each)


def is_folder(path: Path) -> bool:
    return path.is_dir() and path.name != "node_modules" and not path.name.startswith(".")


def parts(folder: Path) -> set[str]:
    """A part is a sub-folder, a .cpp and .hpp of the same stem, or a lone source file."""
    found = {f"{each.name}/" for each in folder.iterdir() if is_folder(each)}
    for each in folder.iterdir():
        if each.suffix in (".cpp", ".hpp"):
            found.add(each.stem)
        elif each.suffix in (".js", ".ts", ".css", ".html"):
            found.add(each.name)
    return found


def crowded_folders(src: Path) -> Iterator[str]:
    for folder in folders(src):
        if (count := len(parts(folder))) > MOST_PARTS:
            yield f"{folder}: has {count} parts, and may have {MOST_PARTS}. Group some of them in a sub-folder"


def layer_of(path: Path, drain: Path) -> str:
    """The top folder of a file in src/drain, or "" for one directly in it."""
    steps = path.resolve().relative_to(drain.resolve()).parts
    return steps[0] if len(steps) > 1 else ""


def included_files(source: Path, drain: Path) -> Iterator[tuple[int, Path]]:
    """The files of src/drain that `source` includes, each with its line. They are looked up as the compiler does."""
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
        if match := INCLUDE.match(line):
            found = next((each for each in (source.parent / match[1], drain / match[1]) if each.is_file()), None)
            if found and found.resolve().is_relative_to(drain.resolve()):
                yield number, found


def upward_includes(drain: Path) -> Iterator[str]:
    order = [*DRAIN_ORDER, ""]
    for folder in filter(is_folder, sorted(drain.iterdir())):
        if folder.name not in order:
            yield f"{folder}: has no place in the order of folders. Add it to DRAIN_ORDER in scripts/lib/layout.py"
            continue
        allowed = order[: order.index(folder.name) + 1]
        for source in sorted(folder.rglob("*.[ch]pp")):
            for number, header in included_files(source, drain):
                layer = layer_of(header, drain)
                if layer in order and layer not in allowed:
                    name = header.resolve().relative_to(drain.resolve())
                    rule = f"{folder.name}/ may include only {', '.join(allowed)}"
                    yield f"{source}:{number}: includes {name}, but {rule}"


def main() -> int:
    src = Path(sys.argv[1] if len(sys.argv) > 1 else "src")
    if len(sys.argv) > 2 or not (src / "drain").is_dir():
        print("usage: layout.py [SRC], where SRC holds the folder drain", file=sys.stderr)
        return 2
    problems = [*crowded_folders(src), *upward_includes(src / "drain")]
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
