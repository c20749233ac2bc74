"""Runs the cluster tests: python3 tests/cluster [-k PATTERN] [-f]

Runs that are given the same empty directory in DRAINO_SHARED_RUN divide the files between them.
"""

import os
import sys
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "support"))

from localcluster import exit_on_signals


class Result(unittest.TextTestResult):
    passed = 0

    def addSuccess(self, test):
        super().addSuccess(test)
        self.passed += 1

    def addError(self, test, error):
        # unittest would take the exit that a signal asks for as one test's error, and carry on.
        if isinstance(error[1], SystemExit):
            self.stop()
        super().addError(test, error)


SHARED_RUN = os.environ.get("DRAINO_SHARED_RUN")


class UnclaimedFiles(unittest.TestSuite):
    """Each file is run by whichever process comes to it first."""

    _cleanup = False

    def __iter__(self):
        for number, file in enumerate(super().__iter__()):
            try:
                (Path(SHARED_RUN) / str(number)).mkdir()
            except FileExistsError:
                continue
            yield file


class Runner(unittest.TextTestRunner):
    resultclass = Result

    def run(self, test):
        return super().run(UnclaimedFiles(test) if SHARED_RUN else test)


exit_on_signals()
arguments = ["tests/cluster", "discover", "--verbose", f"--start-directory={HERE}", *sys.argv[1:]]
result = unittest.main(module=None, argv=arguments, testRunner=Runner, exit=False).result
failed = result.testsRun - result.passed
print(f"{result.passed} cases passed, {failed} failed")
sys.exit(0 if result.wasSuccessful() and (result.passed or SHARED_RUN) and not failed else 1)
