"""The `keep` step, which is the opposite of `drop`."""

from typing import ClassVar

from ratchet.adapters.steps.drop import DropStep


class KeepStep(DropStep):
    """Leaves out the rows for which a condition does not hold."""

    keeps_matches: ClassVar[bool] = True
