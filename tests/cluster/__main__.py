"""Runs the cluster tests: python3 tests/cluster [-k PATTERN] [-f]"""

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


class Runner(unittest.TextTestRunner):
    resultclass = Result


exit_on_signals()
arguments = ["tests/cluster", "discover", "--verbose", f"--start-directory={HERE}", *sys.argv[1:]]
result = unittest.main(module=None, argv=arguments, testRunner=Runner, exit=False).result
failed = result.testsRun - result.passed
print(f"{result.passed} cases passed, {failed} failed")
sys.exit(0 if result.wasSuccessful() and result.passed and not failed else 1)
