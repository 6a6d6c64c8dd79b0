import polars as pl

from ratchet.adapters.agreement.links import MAX_LINKS, KeyIndex, link


def index(records, *fields, numbered=False):
    columns = {field: [str(record[field]) for record in records] for field in fields}
    if numbered:
        columns["row"] = [str(number) for number in range(len(records))]
    return KeyIndex(pl.DataFrame(columns))


def test_a_key_links_the_shared_records_in_any_order(partners):
    ours = partners.bridges[:60]
    theirs = partners.bridges[30:90][::-1]
    links = link(index(ours, "id", "cost"), index(theirs, "cost", "id"))
    assert len(links.ours) == 30
    assert [ours[row] for row in links.ours] == [theirs[row] for row in links.theirs]


def test_long_names_link_by_themselves_but_short_codes_do_not(partners):
    records = partners.bridges[:40]
    assert len(link(index(records, "name"), index(records, "name")).ours) == 40
    assert link(index(records, "id"), index(records, "id")).ours == []


def test_row_numbers_link_nothing(partners):
    ours = index(partners.bridges[:60], "country", numbered=True)
    theirs = index(partners.bridges[60:120], "country", numbered=True)
    assert link(ours, theirs).ours == []


def test_a_sample_without_a_key_links_nothing(partners):
    assert link(index(partners.bridges, "country"), index(partners.bridges, "country", "id")).ours == []


def test_a_limited_number_of_links_is_taken_from_all_over_the_file(partners):
    everything = index(partners.bridges, "id", "cost")
    rows = link(everything, everything).ours
    assert len(rows) == MAX_LINKS
    assert max(rows) - min(rows) > 750
