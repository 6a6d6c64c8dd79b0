import json
import random
import shlex

from driver import rule


def in_cents(rows):
    return [row | {"Net": row["Net"].replace(".", "")} for row in rows]


def without_tax(rows):
    return [row | {"VAT": ""} if number % 10 else row for number, row in enumerate(rows)]


def follow_advice(space, stopped):
    command = stopped.json["error"]["next_step"].rpartition("ratchet fix")[2]
    return space.ratchet("fix", *shlex.split(command), "--yes", "--json").ok().json


def test_force_writes_a_delivery_once_and_a_sample_makes_it_the_standard(bills):
    cents = in_cents(bills.rows(1))
    stopped = bills.run(cents)
    assert (stopped.code, "amount" in stopped.json["error"]["cause"], bills.output.exists()) == (1, True, False)
    assert [finding["field"] for finding in bills.run(cents, "--force").ok().json["forced"]] == ["amount"]
    assert bills.run(cents).code == 1

    follow_advice(bills, stopped)
    assert "Approving makes that the standard" in bills.ratchet("review").text
    receipt = bills.approve()
    assert bills.run(in_cents(bills.rows(2))).ok().json["receipt"] == receipt
    bills.run(bills.rows(3)).ok()
    bills.ratchet("audit").ok()
    bills.ratchet("verify", "--data", bills.file(cents).parent).ok()

    bills.propose("undo", receipt).ok()
    bills.approve()
    assert bills.run(cents).code == 1


def test_a_sample_that_would_run_as_it_is_is_no_progress(bills):
    assert bills.propose("fix", "bills", "--sample", bills.file(bills.rows(1))).reasons == {"no-progress"}


def test_a_fix_of_another_field_does_not_make_a_damaged_file_the_standard(bills):
    bills.write("in/bills.csv", bills.text(without_tax(in_cents(bills.rows(1)))))
    bills.add_memo()
    assert {finding["field"] for finding in bills.run(None, "--force").ok().json["forced"]} == {"amount", "tax"}
    bills.run(bills.rows(2)).ok()


def test_a_bar_falls_only_by_a_waiver(bills):
    thin = without_tax(bills.rows(1))
    bills.add_memo("--sample", bills.file(thin))
    stopped = bills.run(thin)
    assert stopped.code == 1
    follow_advice(bills, stopped)
    assert bills.ratchet("approve").code == 1
    bills.approve("--waive", "bills.tax", "--reason", "Most invoices are now exempt")
    bills.run(without_tax(bills.rows(2))).ok()
    bills.ratchet("audit").ok()


def test_one_thin_file_among_many_is_found(bills):
    for seed in range(1, 25):
        bills.file(bills.rows(seed), f"parts/{seed}.csv")
    arguments = ("run", "bills", bills.outside / "parts/*.csv", "--output", bills.output)
    bills.ratchet(*arguments).ok()
    bills.file(without_tax(bills.rows(7)), "parts/7.csv")
    stopped = bills.ratchet(*arguments, "--json")
    assert "In 7.csv: tax produces 10%" in stopped.text
    follow_advice(bills, stopped)
    bills.approve("--waive", "bills.tax", "--reason", "One branch charges no tax")
    bills.file(without_tax(bills.rows(30)), "parts/7.csv")
    bills.ratchet(*arguments).ok()
    bills.ratchet("audit").ok()
    assert bills.run(without_tax(bills.rows(31))).code == 1


def test_a_breach_of_what_the_config_expects_points_to_the_config(bills):
    bills.write("ratchet.toml", bills.read("ratchet.toml") + "[sources.bills.expect]\nmin_records = 100\n")
    bills.commit("Expect a whole month")
    assert "[sources.bills.expect]" in bills.run(bills.rows(1, 80)).json["error"]["next_step"]


def test_no_approval_makes_dates_in_the_other_order_the_standard(space):
    def dated(pattern, days):
        return "id,founded\n" + "".join(f"a{day}-{n},{pattern.format(day=day)}\n" for day in days for n in range(20))

    space.write("days.csv", dated("{day:02}/03/2024", range(1, 29)))
    space.onboard(rule("id", "id") + rule("founded", "founded", "date", formats=["%d/%m/%Y"]), "days", "days.csv")
    space.write("next.csv", dated("04/{day:02}/2024", range(1, 29)))
    assert "in the approved order" in space.ratchet("run", "days", "next.csv", "--output", "out.csv").text
    sample = space.propose("fix", "days", "--sample", "next.csv", "--allow-loss", "days.founded")
    assert sample.reasons == {"no-progress"}


def test_a_column_that_was_blank_is_not_lost_when_it_fills(bills):
    rows = bills.rows(1)
    rows[3]["Discount (EUR)"] = "12.50"
    stopped = bills.run(rows)
    assert (stopped.code, "'Discount (EUR)' was blank" in stopped.json["error"]["cause"]) == (1, True)
    bills.propose("fix", "bills", "--sample", bills.file(rows), "--map", "Discount (EUR)=discount").ok()
    bills.approve()
    bills.run(rows).ok()
    assert bills.written()[3]["discount"] == 12.5


def test_mending_a_header_does_not_make_the_values_under_it_the_standard(bills):
    bills.write("in/bills.csv", bills.text(in_cents(bills.rows(1))).replace("Net", "Amount"))
    bills.propose("fix", "bills").ok()
    bills.approve()
    assert "amount" in bills.run().json["error"]["cause"]


def test_adopting_a_hand_edit_accepts_no_file_and_lowers_no_bar(bills):
    bills.write("in/bills.csv", bills.text(in_cents(bills.rows(1))))
    bills.replace(bills.ADAPTER, "[fields.land]\n", '[fields.land]\nnulls = ["Chile"]\n')
    bills.commit("Edit by hand")
    bills.ratchet("adopt", "--reason", "An emergency").ok()
    assert {finding["field"] for finding in bills.run(None, "--force").ok().json["forced"]} == {"amount", "land"}


def test_a_source_that_comes_back_from_retirement_keeps_its_standard(bills):
    bills.propose("retire", "bills").ok()
    retirement = bills.approve("--waive", "bills.*", "--reason", "The contract ended")
    bills.write("in/bills.csv", bills.text(in_cents(bills.rows(1))))
    bills.propose("undo", retirement).ok()
    bills.approve()
    assert "amount" in bills.run().json["error"]["cause"]


def test_a_files_own_count_stops_it_and_the_message_names_the_way_out(bills):
    text = bills.text(bills.rows(1)) + "(500 rows)\n[output truncated]\n"
    assert "--read unchecked=cut" in bills.run(text, "--force").json["error"]["next_step"]
    bills.propose("fix", "bills", "--sample", bills.file(text), "--read=unchecked=cut", "--read=unchecked=count").ok()
    bills.approve()
    assert bills.run(text).ok().json["skipped"] == {"note": 2}


def test_the_order_of_two_fields_is_still_checked_after_a_rename(space):
    def stays(seed, header):
        chance = random.Random(seed)
        starts = [chance.randrange(100, 900) for _ in range(200)]
        return header + "".join(f"{start},{start + chance.randrange(1, 9)}\n" for start in starts)

    space.write("schema.json", json.dumps({"properties": {"start": {"type": "integer"}, "end": {"type": "integer"}}}))
    space.write("stays.csv", stays(1, "from,to\n"))
    space.commit("Another schema")
    space.onboard(rule("start", "from", "integer") + rule("end", "to", "integer"), "stays", "stays.csv")
    space.propose("rename", "start", "begin").ok()
    space.approve()
    space.write("next.csv", stays(2, "to,from\n"))
    assert "end is below begin" in space.ratchet("run", "stays", "next.csv", "--output", "out.csv").text
