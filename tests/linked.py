"""Workspaces of invented suppliers, and a person who answers truthfully about them."""

import csv
import json

from driver import Space, rule
from ratchet.cli.demo import suppliers

TABLES, TRUTH = suppliers.invent(260, ("billing", "crm", "registry"))
TWO = {name: TABLES[name] for name in ("billing", "crm")}


class Linked(Space):
    @classmethod
    def of(cls, root, tables):
        root.mkdir()
        suppliers.write(root, tables)
        return cls(root).begin()

    @classmethod
    def by_hand(cls, root, properties, tables, links=None, adapters=None, **schema):
        """Each table is CSV text whose headers are the fields. `adapters` has rules in place of the plain ones."""
        space = cls(root)
        config = 'schema = "schema.json"\n'
        for name, text in tables.items():
            config += f'[sources.{name}]\npath = "sources/{name}.csv"\n'
            space.write(f"sources/{name}.csv", text)
            rules = {field: rule(json.dumps(field), field) for field in text.splitlines()[0].split(",")}
            rules |= {field: text for field, text in (adapters or {}).items() if field in rules}
            space.write(f"adapters/{name}.toml", "".join(rules.values()))
        space.write("ratchet.toml", config)
        space.write("schema.json", json.dumps({"type": "object", "properties": properties, **schema}))
        if links:
            space.write("links.toml", links)
        return space.begin()

    def begin(self):
        self.git("init", "-q")
        self.commit("Start")
        return self

    def link(self, *args, **more):
        return self.propose("link", *args, **more)

    def answers(self, rows):
        """Return a file of (left_source, left_id, right_source, right_id, match)."""
        file = self.outside / "answers.csv"
        with file.open("w", newline="") as written:
            csv.writer(written).writerows([("left_source", "left_id", "right_source", "right_id", "match"), *rows])
        return file

    def answer(self, outcome, reply=None):
        """Answer one round, and return the next outcome."""
        pairs = [pair_of(question) for question in outcome.json["questions"]]
        return self.link("--answers", self.answers((*pair, (reply or is_same)(pair)) for pair in pairs))

    def answer_all(self, outcome, reply=None):
        while outcome.ok().json["questions"]:
            outcome = self.answer(outcome, reply)
        return outcome

    def up_to_the_sample(self):
        outcome = self.link()
        while outcome.ok().json["sample"] is None:
            outcome = self.answer(outcome)
        return outcome

    def merged(self, *args):
        output = self.outside / "merged.jsonl"
        self.ratchet("merge", "--output", output, *args).ok()
        return [json.loads(line) for line in output.read_text().splitlines()]

    def entities(self, *args):
        file = self.outside / "entities.csv"
        file.unlink(missing_ok=True)
        self.merged("--entities", file, *args)
        with file.open(newline="") as listed:
            return {(row["source"], row["id"]): row["entity"] for row in csv.DictReader(listed)}

    def add_source(self, name, rows):
        suppliers.write_rows(self.root / f"sources/{name}.csv", rows)
        self.write(f"adapters/{name}.toml", self.read("adapters/crm.toml"))
        self.write("ratchet.toml", self.read("ratchet.toml") + f'\n[sources.{name}]\npath = "sources/{name}.csv"\n')
        self.commit(f"Add {name}")

    def set_cut(self, cut):
        lines = self.read("links.toml").splitlines()
        self.write(
            "links.toml", "".join(f"cut = {cut}\n" if line.startswith("cut =") else f"{line}\n" for line in lines)
        )


def pair_of(question):
    return tuple(question[side][key] for side in ("left", "right") for key in ("source", "id"))


def is_same(pair):
    return TRUTH[pair[:2]] == TRUTH[pair[2:]]


def links_in(entities):
    return {(one, other) for one in entities for other in entities if one < other and entities[one] == entities[other]}
