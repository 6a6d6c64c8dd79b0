"""What the review says beside its figures."""

from orders import Orders, field
from ratchet.adapters.evaluation.evaluator import SourceSet
from ratchet.adapters.evaluation.notes import review_notes


def test_a_guessed_encoding_is_shown_as_decoded_cells(tmp_path):
    orders = Orders(tmp_path, "Order,Town\nA,Oslo\nB,Bodø\nC,Tromsø\nD,Genève\n")

    def notes(guessed):
        source = orders.source(field("id", "Order") + f"[read]\nguessed = {guessed}\n")
        return "\n".join(review_notes(SourceSet({}), SourceSet({"orders": source}), "orders", orders.files, {}))

    assert 'gives "Bodø", "Genève". If that is garbled, name another, as in --read encoding=' in notes("true")
    assert "cp850, cp437" in notes("true")
    assert "Bodø" not in notes("false")
