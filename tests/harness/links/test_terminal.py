from rich.cells import cell_len

from ratchet.links.evidence import Question, ShownRecord
from ratchet.links.views.terminal import side_by_side


def shown(**values):
    return ShownRecord(source="crm", id="1", key="#0", values=values)


def test_a_pair_fits_the_screen_marks_what_differs_and_stays_text():
    left = shown(name="Velmar\x1b[2J\nTools", city="LYON", notes="東京" * 400)
    lines = side_by_side(Question(left=left, right=shown(name="Velmar", city="Lyon")))
    assert max(map(cell_len, lines)) <= 80
    assert len(lines) == 10
    assert [line.split()[1] for line in lines if line.startswith("*")] == ["name"]
    assert "Velmar\\x1b[2J Tools" in lines[2]
