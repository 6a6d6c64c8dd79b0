"""What a receipt keeps of an approved delivery's values, with none of the values themselves."""

from ratchet.workspace.models import Frozen


class FieldProfile(Frozen):
    pass


class DeliveryProfile(Frozen):
    records: int
    fields: dict[str, FieldProfile] = {}
