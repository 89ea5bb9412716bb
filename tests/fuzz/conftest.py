"""Made-up and damaged input gets a result or a clear error, never a traceback.

For a longer search: LONGLINE_FUZZ=50 pytest tests/fuzz --timeout 0, which runs 50 times the rounds.
"""

import os
import random

import pytest


class Chance(random.Random):
    def rounds(self, count):
        return range(count * int(os.environ.get("LONGLINE_FUZZ", 1)))

    def text(self, pieces, most=6):
        return "".join(self.choices(pieces, k=self.randint(1, most)))

    def some(self, options, least, most):
        return dict(self.sample(list(options.items()), self.randint(least, most)))


@pytest.fixture
def chance():
    return Chance(1)
