"""A feed of invented invoices, with an approved adapter."""

import json
import random
import shutil

import pytest

from driver import Space, rule

SCHEMA = {
    "required": ["id", "amount", "client"],
    "properties": {
        "id": {"type": "string"},
        "client": {"type": "string"},
        "amount": {"type": "number"},
        "tax": {"type": "number"},
        "land": {"type": "string", "format": "iso3166-alpha-2"},
        "memo": {"type": "string"},
        "discount": {"type": "number"},
    },
}
RULES = (
    rule("id", "No")
    + rule("client", "Client")
    + rule("amount", "Net", "number")
    + rule("tax", "VAT", "number")
    + rule("land", "Land", "country")
)


class Invoices(Space):
    ADAPTER = "adapters/bills.toml"

    @staticmethod
    def rows(seed=0, count=120):
        """Every fortieth invoice has no client, and no invoice has a discount."""
        chance = random.Random(seed)
        return [
            {
                "No": f"B{seed}-{number}",
                "Client": "" if number % 40 == 39 else f"Client {chance.randrange(60)}",
                "Net": f"{chance.uniform(100, 900):.2f}",
                "VAT": f"{chance.uniform(1, 9):.2f}",
                "Land": chance.choice(["Chile", "Kenya", "Nepal"]),
                "Project": f"job {chance.randrange(999)}",
                "Discount (EUR)": "",
            }
            for number in range(count)
        ]

    @staticmethod
    def text(rows):
        return "".join(",".join(cells) + "\n" for cells in [rows[0], *(row.values() for row in rows)])

    @property
    def output(self):
        return self.outside / "out.jsonl"

    def file(self, rows, name="next.csv"):
        path = self.outside / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(rows if isinstance(rows, str) else self.text(rows))
        return path

    def run(self, rows=None, *options):
        delivery = [self.file(rows)] if rows else []
        return self.ratchet("run", "bills", *delivery, "--output", self.output, "--json", *options)

    def written(self, path=None):
        return [json.loads(line) for line in (path or self.output).read_text().splitlines()]

    def add_memo(self, *options):
        """Lands a change that only gains."""
        edit = (self.ADAPTER, "[fields.id]", rule("memo", "Project") + "[fields.id]")
        self.propose("fix", "bills", *options, edits=[edit]).ok()
        return self.approve()


@pytest.fixture(scope="session")
def invoices_template(clean_environment, tmp_path_factory):
    space = Invoices(tmp_path_factory.mktemp("invoices") / "workspace")
    space.write("schema.json", json.dumps(SCHEMA))
    space.write("in/bills.csv", space.text(space.rows()))
    space.ratchet("init", "--schema", "schema.json").ok()
    space.commit("Add data")
    space.onboard(RULES, "bills", "in/bills.csv")
    return space.root


@pytest.fixture
def bills(invoices_template, tmp_path):
    return Invoices(shutil.copytree(invoices_template, tmp_path / "workspace", symlinks=True))
