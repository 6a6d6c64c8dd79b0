"""Lets a file that was itself approved pass when it comes again."""

from collections import Counter
from collections.abc import Sequence

from ratchet.adapters.standard.copies import DUPLICATE_FILE
from ratchet.adapters.standard.finding import Located
from ratchet.adapters.standard.profile import DeliveryProfile
from ratchet.adapters.standard.repeats import OVERLAP


def is_approved_delivery(digests: Sequence[str], deliveries: Sequence[DeliveryProfile]) -> bool:
    """Tell whether the files with these digests were all approved together."""
    return any(Counter(digests) <= Counter(delivery.files) for delivery in deliveries)


def without_approved_files(
    found: Sequence[Located], digests: Sequence[str], deliveries: Sequence[DeliveryProfile]
) -> list[Located]:
    """Leave out what is found in the very files that were approved. `digests` are those of the delivered files."""
    if is_approved_delivery(digests, deliveries):
        return []
    times_delivered = Counter(digests)
    times_approved: Counter[str] = Counter()
    for delivery in deliveries:
        times_approved |= Counter(delivery.files)

    def is_approved(located: Located) -> bool:
        if located.file is None:
            return False
        digest = digests[located.file]
        if located.difference.kind == DUPLICATE_FILE:
            return 1 < times_delivered[digest] <= times_approved[digest]
        # An approved file may still repeat the records of a new one.
        return digest in times_approved and located.difference.kind != OVERLAP

    return [located for located in found if not is_approved(located)]
