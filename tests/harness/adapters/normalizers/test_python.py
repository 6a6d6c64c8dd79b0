"""Python normalizers, and the sandbox that they run in."""

import json
import os
import socket
import sys
import textwrap
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl
import pytest

import ratchet
from driver import ADAPTER, rule
from ratchet.adapters.normalizers import python
from ratchet.adapters.rules.converter import DROPPED, EMPTY, FAILED, PRODUCED, Converter
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.sandbox import process
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import InMemory

TEXT = {"type": "string"}
linux = pytest.mark.skipif(sys.platform != "linux", reason="The macOS profile has not been tried")


def converter(body, spec=TEXT, **options):
    imports = "import ctypes, datetime, decimal, fcntl, os, resource, socket, subprocess, time"
    code = f"{imports}\ndef f(value):\n{textwrap.indent(body, '    ')}\n"
    function = Rule(column="c", normalizer="python", function="own:f", **options)
    return Converter(function, FieldSpec("field", spec), InMemory({"adapters/own.py": code.encode()}))


def convert(function, *cells):
    return function.convert(pl.Series(cells, dtype=pl.String)).rows()


def test_a_function_gives_a_value_or_none_or_refuses():
    refusing = "print('noise')\nif value == 'bad': raise ValueError('no exchange')\n"
    function = converter(refusing + "return {'-': None, '_': ' '}.get(value, value)", nulls=["n/a"], remove="*")
    assert convert(function, " a* ", "", None, "-", "_", "n/a", "bad") == [
        ("a", PRODUCED),
        *[(None, state) for state in (EMPTY, EMPTY, DROPPED, DROPPED, DROPPED, FAILED)],
    ]
    assert function.explain("bad") == "is refused by own:f (no exchange)"


@pytest.mark.parametrize(
    ("spec", "good", "value", "bad"),
    [
        ({"type": "string", "pattern": "^[A-Z]+$"}, "'AB'", "AB", ["'ab'", "5", "'\\ud800'", "{'a': 1}"]),
        ({"type": "integer", "minimum": 1}, "decimal.Decimal('7.0')", 7, ["0", "True", "1.5", "'7'", "2**63"]),
        ({"type": "number"}, "2", 2.0, ["float('nan')", "10**400", "False"]),
        ({"type": "boolean"}, "False", False, ["0"]),
        ({"type": "string", "format": "date"}, "datetime.date(2020, 1, 2)", date(2020, 1, 2), ["'2020-13-01'", "5"]),
        (TEXT | {"format": "date-time"}, "'2020-01-02T03:00+02:00'", datetime(2020, 1, 2, 1, tzinfo=UTC), ["'soon'"]),
        (TEXT | {"format": "iso3166-alpha-2"}, "'DE'", "DE", ["'Germany'"]),
        ({"type": "array", "items": {"enum": ["a", "b"]}}, "('a', 'b')", ["a", "b"], ["['c']", "'a'", "[None]"]),
    ],
)
def test_what_it_returns_must_satisfy_the_schema(spec, good, value, bad):
    assert convert(converter("return eval(value)", spec), good, *bad) == [
        (value, PRODUCED),
        *[(None, FAILED)] * len(bad),
    ]


def test_a_column_gives_what_its_cells_give_one_by_one():
    function = converter(
        "return datetime.date(2000 + {'a': 1, 'b': 2}[value], 1, 1)",
        TEXT | {"format": "date"},
        nulls="-",
        lookup={"c": "a"},
    )
    for cells in (["a", " b", "a ", None, "-", "c", ""], ["b", "a"], ["-", ""], [None], []):
        assert convert(function, *cells) == [
            (function.outcome(cell or "").value, function.outcome(cell or "").state) for cell in cells
        ]


def test_many_cells_from_several_threads_take_few_processes():
    function = converter("return f'{os.getpid()} {value}'")
    chunks = [[f"{chunk}.{cell}" for cell in range(3000)] for chunk in range(6)]
    with ThreadPoolExecutor(2) as pool:
        values = [
            value.split() for rows in pool.map(lambda cells: convert(function, *cells), chunks) for value, _ in rows
        ]
    assert [cell for _, cell in values] == [cell for cells in chunks for cell in cells]
    processes = {int(pid) for pid, _ in values}
    assert len(processes) <= 2
    function = None
    for pid in processes:
        with pytest.raises(ChildProcessError):
            os.waitpid(pid, os.WNOHANG)


def test_idle_processes_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(python.SandboxedFunction, "_recent_starters", deque(maxlen=2))
    functions = [converter("return str(os.getpid())") for _ in range(3)]
    first, _, last = (convert(function, "cell") for function in functions)
    assert convert(functions[2], "other") == last and convert(functions[0], "other") != first


@linux
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return {}[value]", "raised KeyError at adapters/own.py:3"),
        ("return (", "raised SyntaxError"),
        ("return object()", "not a JSON value"),
        ("os._exit(0)", "ended its process"),
        ("time.sleep(600)", "took more than 1 s"),
        ("return bytearray(3 << 30)", "raised MemoryError"),
        ("return 'x' * 2_000_000", "more than 1 MB"),
        ("os.write(4, b'not json\\n'); time.sleep(600)", "other than JSON"),
    ],
)
def test_a_crash_is_an_error_and_not_a_count(body, cause, monkeypatch):
    monkeypatch.setattr(python, "MAX_SECONDS", 1 if "took" in cause else 30)
    monkeypatch.setattr(process, "MAX_REPLY_BYTES", 1 << 20)
    with pytest.raises(InputError, match=cause):
        convert(converter(body), "cell")


@linux
def test_it_reaches_nothing_outside(tmp_path, monkeypatch):
    secret = tmp_path / "secret"
    secret.write_text("held out")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "function-up-key")
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.create_server("s", family=socket.AF_UNIX):
        barred = [
            f"open({str(secret)!r}).read()",
            f"os.listdir({str(Path(ratchet.__file__).parent.parent.parent)!r})",
            f"os.listdir({sys.prefix!r})",
            *(f"os.{act}({str(secret)!r}, 0)" for act in ("chmod", "truncate")),
            f"os.unlink({str(secret)!r})",
            f"os.link({str(secret)!r}, 'mine')",
            f"open({str(tmp_path / 'new')!r}, 'w')",
            "open('adapters/own.py', 'w')",
            "os.open('adapters/own.py', os.O_RDONLY | os.O_TRUNC)",
            f"open('/proc/{os.getpid()}/environ').read()",
            f"os.kill({os.getpid()}, 0)",
            f"fcntl.fcntl(3, fcntl.F_SETOWN, {os.getpid()})",
            f"socket.socket().connect({tcp.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {tcp.getsockname()})",
            f"socket.socketpair(type=socket.SOCK_DGRAM)[0].connect({str(tmp_path / 's')!r})",
            f"socket.socket(socket.AF_UNIX).connect({str(tmp_path / 's')!r})",
            "os.fork() or os._exit(0)",
            "subprocess.run(['/bin/true'])",
        ]
        function = converter("try: return repr(eval(value))\nexcept PermissionError: return 'barred'")
        assert dict(zip(barred, convert(function, *barred), strict=True)) == dict.fromkeys(barred, ("barred", PRODUCED))
    assert "function-up-key" not in convert(function, "os.environ")[0][0]
    assert convert(function, "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))") == [(None, FAILED)]
    assert convert(function, "__import__('zoneinfo').ZoneInfo('Asia/Tokyo').key") == [("'Asia/Tokyo'", PRODUCED)]


CITY = [
    (
        ADAPTER,
        'column = "Attribute_4"\nnormalizer = "text"\n',
        rule("", "Attribute_4", "python", function="own:city")[10:],
    ),
    ("adapters/own.py", "", "from helpers import loud\n\ndef city(value):\n    return loud(value)\n"),
    ("adapters/helpers.py", "", "def loud(text):\n    return text.upper()\n"),
]


def test_eval_run_and_the_api_agree_and_follow_an_imported_module(onboarded):
    onboarded.propose("fix", "acme", "--allow-loss", "acme.city", edits=CITY).ok()
    onboarded.approve("--waive", "acme.city", "--reason", "Cities are in capitals from now on")
    output = onboarded.outside / "out.jsonl"
    onboarded.ratchet("run", "acme", "--output", output).ok()
    cities = [json.loads(line)["city"] for line in output.read_text().splitlines()]
    applied = ratchet.load_adapter(onboarded.root / ADAPTER).apply(onboarded.root / "sources/acme.csv")
    assert cities[0] == "HALIFAX" and applied.records["city"].to_list() == cities

    def produced():
        return onboarded.ratchet("eval", "--json").ok().json["sources"]["acme"]["fields"]["city"]["produced"]

    assert produced() == sum(map(bool, cities))
    onboarded.ratchet("verify").ok()
    onboarded.replace("adapters/helpers.py", "text.upper()", "None")
    assert produced() == 0
    assert "adapters/helpers.py differs" in onboarded.ratchet("run", "acme", "--output", output).text


def test_where_it_cannot_be_confined_it_does_not_run(onboarded, monkeypatch):
    monkeypatch.setattr(process, "START", f"import os; os.uname = lambda: os.uname_result('....z')\n{process.START}")
    monkeypatch.setattr(process, "_wrapper", lambda *paths: [])
    refused = onboarded.propose("fix", "acme", edits=CITY)
    assert refused.code == 2 and "runs only confined" in refused.text
    assert "No change is pending" in onboarded.ratchet("review").text


def test_a_workspace_among_the_libraries_is_refused(onboarded, monkeypatch):
    monkeypatch.setattr(process, "SYSTEM", (*process.SYSTEM, str(onboarded.outside)))
    assert "the workspace is in there" in onboarded.propose("fix", "acme", edits=CITY).text
