from browser import MARKUP, assert_inert, browse, visible
from driver import ADAPTER, DEAD_FOUNDED, FOUNDED, rule


def test_the_review_shows_the_evidence_and_markup_stays_text(onboarded):
    quoted = '"' + MARKUP.replace('"', '""') + '"'
    onboarded.replace("sources/acme.csv", "1921-01-01", quoted)
    onboarded.add(f"# {MARKUP}\n{FOUNDED}", summary=MARKUP).ok()
    onboarded.ratchet("review", "--html", page := onboarded.outside / "review.html").ok()
    dom = browse(page)
    assert_inert(dom)
    text = visible(dom)
    assert text.count("<script>document.title='ran'</script>") == 3
    for expected in (
        "This page holds values from your data",
        "0.80 → 0.91",
        "0 → 341",
        "+[fields.founded]",
        "ratchet approve",
    ):
        assert expected in text
    assert 'style="flex-grow: 341"' in dom


def test_the_report_shows_every_attempt_and_no_partner_value(onboarded):
    onboarded.add(DEAD_FOUNDED)
    onboarded.add(rule("employees", "Attribute_5", "integer")).ok()
    onboarded.ratchet("reject", "--reason", MARKUP).ok()
    onboarded.propose("fix", "acme", edits=[(ADAPTER, '"country"\n', '"country"\nlookup = { Other = "Japan" }\n')]).ok()
    onboarded.approve()
    onboarded.replace("sources/acme.csv", "Halifax", "Hal\ufffdfax")
    assert "garbled-text" in onboarded.ratchet("eval").out
    onboarded.ratchet("report", "--html", page := onboarded.outside / "report.html").ok()
    dom = browse(page)
    assert_inert(dom)
    text = visible(dom)
    for expected in ("2 approved 1 refused 1 rejected", "country 100%", "dead-mapping", "garbled-text", MARKUP):
        assert expected in text
    assert (dom.count("<path"), dom.count('class="open"')) == (2, 2)
    for value in ("Other", "Japan", "fax", "Canada", "1921"):
        assert value not in text


def test_the_report_needs_no_data(onboarded):
    (onboarded.root / "sources/acme.csv").unlink()
    onboarded.ratchet("report", "--html", page := onboarded.outside / "report.html").ok()
    assert "the figures of the last receipt" in page.read_text()
