"""Tests layout.py on small trees."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path


def check(files: dict[str, str]) -> tuple[int, list[str]]:
    """The checker's exit status and lines, for a src of these files."""
    with tempfile.TemporaryDirectory() as root:
        for name, text in {"drain/engine.hpp": "", **files}.items():
            path = Path(root, "src", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        command = [sys.executable, str(Path(__file__).resolve().with_name("layout.py"))]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout.splitlines()


class LayoutTest(unittest.TestCase):
    def assert_refused(self, files: dict[str, str], start: str) -> None:
        status, lines = check(files)
        self.assertEqual((status, [line[: len(start)] for line in lines]), (1, [start]))

    def test_a_folder_may_have_twenty_parts(self) -> None:
        files = {f"kube/client/f{number}.{suffix}": "" for number in range(20) for suffix in ("cpp", "hpp")}
        self.assertEqual(check({**files, "kube/client/CMakeLists.txt": ""}), (0, []))
        for extra in ("lone.hpp", "folder/a.cpp"):
            self.assert_refused({**files, f"kube/client/{extra}": ""}, "src/kube/client: has 21 parts")

    def test_a_folder_may_include_itself_and_earlier_ones(self) -> None:
        text = '#include "types/a.hpp"\n#include "pods/steps/b.hpp"\n#include "draino/model/pod.hpp"\n'
        files = {"drain/types/a.hpp": "", "drain/pods/steps/b.hpp": "", "drain/pods/c.cpp": text}
        self.assertEqual(check({**files, "drain/engine.cpp": text}), (0, []))

    def test_a_later_header_is_refused_however_it_is_named(self) -> None:
        for name in ("gates/a.hpp", "../../gates/a.hpp", "engine.hpp"):
            files = {"drain/gates/a.hpp": "", "drain/pods/steps/b.cpp": f'\n#include "{name}"\n'}
            self.assert_refused(files, f"src/drain/pods/steps/b.cpp:2: includes {name.removeprefix('../../')}, but")

    def test_an_unknown_folder_is_refused(self) -> None:
        self.assert_refused({"drain/other/a.hpp": ""}, "src/drain/other: has no place")


if __name__ == "__main__":
    unittest.main()
