"""The test format for another target."""

from pathlib import Path

import lit.formats


class EmulatedTest(lit.formats.ShTest):
    """Picks the tests that start their programs with %run."""

    def getTestsForPath(self, suite, path, lit_config, config):
        for test in super().getTestsForPath(suite, path, lit_config, config):
            if b"%run" in Path(test.getSourcePath()).read_bytes():
                yield test
