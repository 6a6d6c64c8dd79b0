"""A real Dask scheduler with two worker processes, and a real S3 server, all on loopback."""

import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

import pytest
from distributed import Client

from driver import ADAPTER, CITY, rule
from orders import Orders, field, step
from ratchet.adapters import cluster
from ratchet.adapters.delivery.conversion import Conversion, ConversionOptions
from ratchet.adapters.delivery.quarantine import QuarantineRule
from ratchet.adapters.spool import Spool
from ratchet.cli.demo import companies
from ratchet.workspace.errors import DriftError
from shaped_feeds import DAY, FEEDS, SCHEMA, STEPPED_ORDERS, as_csv, in_workspace

KEYS = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test-secret"}

OTHER_STEPS = (
    step("fill-down", 'columns = ["Day"]')
    + step("split", 'column = "Customer"\nseparator = "1"')
    + step("python", 'function = "own:backwards"')
    + field("id", "Ref")
    + DAY
    + field("place", "Customer")
)


@contextmanager
def running(log, *argv):
    with log.open("w") as output:
        process = subprocess.Popen(list(map(str, argv)), cwd=log.parent, stdout=output, stderr=output)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def serving(log, announcement, *argv):
    """Yield the address that a server logs. It picks its own port, since one that was free a moment ago may not be."""
    with running(log, *argv) as process:
        wait_until(lambda: re.search(announcement, log.read_text()) or process.poll() is not None)
        announced = re.search(announcement, log.read_text())
        assert announced, log.read_text()
        yield announced[1]


@pytest.fixture
def dask(tmp_path):
    """A client of the scheduler, and the workers by name."""
    command = sys.executable, "-m", "dask"
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
    scheduler = *command, "scheduler", "--port", 0, *local
    with ExitStack() as stack:
        address = stack.enter_context(serving(tmp_path / "scheduler.log", r"Scheduler at: +(tcp:\S+)\n", *scheduler))
        worker = *command, "worker", address, "--no-nanny", "--nthreads", 1, *local
        workers = {name: stack.enter_context(running(tmp_path / name, *worker, "--name", name)) for name in "ab"}
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield client, workers


@pytest.fixture
def s3(tmp_path, monkeypatch):
    """The folder that is served as the bucket `feeds`."""
    usage = subprocess.run("rclone serve s3 --help", shell=True, capture_output=True, text=True, check=False)
    if "auth-key" not in usage.stdout:
        pytest.skip("No rclone that can serve S3 is on the PATH")
    (bucket := tmp_path / "s3" / "feeds").mkdir(parents=True)
    options = "--addr", "127.0.0.1:0", "--auth-key", ",".join(KEYS.values()), "--dir-cache-time", "0"
    command = "rclone", "serve", "s3", bucket.parent, *options
    with serving(tmp_path / "rclone.log", r"(http://127\.0\.0\.1:\d+)/", *command) as address:
        settings = {"AWS_ENDPOINT_URL": address, "AWS_EC2_METADATA_DISABLED": "true"}
        for setting in {**KEYS, **settings, "AWS_DEFAULT_REGION": "us-east-1"}.items():
            monkeypatch.setenv(*setting)
        yield bucket


def in_files(space, folder, location, files=4):
    folder.mkdir(exist_ok=True)
    for seed in range(files):
        (folder / f"{seed:02}.csv").write_text(companies.delivery(seed))
    space.replace("ratchet.toml", "sources/acme.csv", location)
    space.commit("Take the source in parts")


def results(space, *options):
    shutil.rmtree(space.root / ".git/ratchet/cache", ignore_errors=True)
    outputs = [space.outside / name for name in ("out.jsonl", "rejects.csv")]
    commands = [["eval"], ["check"], ["run", "acme", "--force", "--output", outputs[0], "--rejects", outputs[1]]]
    return [space.ratchet(*command, *options, "--json").ok().json for command in commands], [
        path.read_text() for path in outputs
    ]


def assert_steps_and_a_key_work_alike(root, address):
    """A glob, here and on the cluster, gives what its rows give in one file."""
    files = [STEPPED_ORDERS.rows(15, seed) for seed in range(3)]
    files[0].append(files[0][0] | {"Customer": "TEST"})
    files[2].append(files[2][0] | {"Order": "SO-1", "Qty": "many"})
    shop = in_workspace(root, STEPPED_ORDERS, *files)
    outputs = [root / name for name in ("out.jsonl", "out.quarantine.jsonl", "rejects.csv")]

    def run(*options):
        result = shop.ratchet(
            "run", "shop", *options, "--strict", "--output", outputs[0], "--rejects", outputs[2], "--json"
        )
        return result.ok().json, *(path.read_text() for path in outputs)

    def evaluate(*options):
        shutil.rmtree(root / ".git/ratchet/cache", ignore_errors=True)
        return shop.ratchet("eval", *options, "--json").ok().json

    counts, records, _, rejects = here = run()
    assert (counts["records"], counts["quarantined"], counts["skipped"]) == (45, 1, {"dropped": 1})
    assert run("--cluster", address) == here
    assert evaluate("--cluster", address) == evaluate()
    shop.write("whole.csv", as_csv([row for rows in files for row in rows]))
    whole = run(root / "whole.csv")
    assert (whole[0], whole[1], whole[3]) == (counts, records, rejects)


def test_a_cluster_gives_the_same_counts_and_records_although_a_worker_is_killed(onboarded, dask, monkeypatch):
    client, workers = dask
    in_files(onboarded, onboarded.outside / "parts", f"{onboarded.outside}/parts/*.csv", files=12)
    alone = results(onboarded)
    assert alone[0][0]["sources"]["acme"]["records"] == 12 * 600

    def kill_one_at_work():
        [address] = [at for at, worker in client.scheduler_info()["workers"].items() if worker["name"] == "a"]
        wait_until(lambda: client.processing()[address])
        workers["a"].kill()

    killer = threading.Thread(target=kill_one_at_work)
    killer.start()
    with monkeypatch.context() as here:
        here.setattr("ratchet.adapters.pipeline.open_table", lambda *_: pytest.fail("a file was read on this machine"))
        assert results(onboarded, "--cluster", client.scheduler.address) == alone
        killer.join()
        assert workers["a"].poll() is not None

        onboarded.replace(ADAPTER, CITY, rule("city", "Attribute_4", nulls=["null"]))
        assert onboarded.ratchet("check", "--cluster", client.scheduler.address, "--json").reasons == {"regression"}

    assert_steps_and_a_key_work_alike(onboarded.outside / "shop", client.scheduler.address)

    monkeypatch.setattr(cluster, "code_version", lambda: "another")
    assert "install the same versions" in onboarded.ratchet("check", "--cluster", client.scheduler.address).err


def converted(source, convert):
    """All that a conversion gives, in a form that does not depend on where its batches are cut."""
    conversion = Conversion(source.pipeline, ConversionOptions(True, True, QuarantineRule(strict=True)))
    batches = list(convert(source, conversion))
    return {
        "records": [record for batch in batches for record in batch.records.to_dicts()],
        "source rows": [rows for batch in batches for rows in batch.source_rows.to_list()],
        "rejects": [reject for batch in batches for reject in batch.rejects.to_dicts()],
        "quarantined": [record for batch in batches for record in batch.quarantined],
        "counts": conversion.files,
    }


def locally(source, conversion):
    return conversion.convert_source(source)


def sources_of_each_step(root):
    """Each has two files, and a date that fails in the second."""
    for name, feed in FEEDS.items():
        files = [feed.rows(12, seed) for seed in range(2)]
        spoilt = {"unpivot": {"01/03/2024": "never"}, "statement": {"Day": "never", "Kind": "Debit"}}
        files[1][0] |= spoilt.get(name, {"Day": "never"})
        yield feed.source(root / name, *files)
    (root / "others").mkdir()
    others = Orders(root / "others", "Ref,Day,Customer\nT1,01/03/2024,A1B\nT2,,C\n", SCHEMA)
    others.deliver("Ref,Day,Customer\nT3,never,A1B\nT4,02/03/2024,C\n", "orders2.csv")
    (others.root / "adapters/own.py").write_text("def backwards(table):\n    return table.reverse()\n")
    yield others.source(OTHER_STEPS)


def assert_each_step_works_alike(root, address):
    with cluster.Cluster.connect(address) as connected:
        for source in sources_of_each_step(root):
            here = converted(source, locally)
            assert here["rejects"] and here["quarantined"]
            assert converted(source, connected.convert) == here

        lacking = FEEDS["join"].source(root / "lacking", [{"Ref": "T1", "Customer": "C001", "Amount": "1"}])
        with pytest.raises(DriftError, match="has no column 'Day'"):
            converted(lacking, connected.convert)


def test_every_step_works_alike_and_a_worker_lost_while_it_sends_loses_nothing(onboarded, dask, monkeypatch):
    client, workers = dask
    address = client.scheduler.address
    assert_each_step_works_alike(onboarded.outside, address)
    wait_until(lambda: not any(client.has_what().values()))

    def kill_the_sender(spool, block):
        add_block(spool, block)
        monkeypatch.setattr(Spool, "add_block", add_block)
        [sender] = [at for at, keys in client.has_what().items() if keys]
        workers[client.scheduler_info()["workers"][sender]["name"]].kill()
        wait_until(lambda: sender not in client.nthreads())

    output = onboarded.outside / "out.jsonl"
    onboarded.ratchet("run", "acme", "--output", output).ok()
    alone = output.read_text()
    output.unlink()
    add_block = Spool.add_block
    client.run(exec, "import ratchet.adapters.spool as spool; spool.BLOCK_BYTES = 20_000", {})
    monkeypatch.setattr(Spool, "add_block", kill_the_sender)
    monkeypatch.setattr(cluster, "LOST_SECONDS", 5)
    onboarded.ratchet("run", "acme", "--output", output, "--cluster", address).ok()
    assert (output.read_text(), len(client.nthreads())) == (alone, 1)

    output.unlink()
    wait_until(lambda: not any(client.has_what().values()))
    monkeypatch.setattr(Spool, "add_block", kill_the_sender)
    monkeypatch.setattr(cluster, "LOST_SECONDS", 0.5)
    monkeypatch.setattr(cluster, "POLL_SECONDS", 0.1)
    stopped = onboarded.ratchet("run", "acme", "--output", output, "--cluster", address)
    assert (stopped.code, "it has no workers left" in stopped.err, output.exists()) == (2, True, False)


def test_no_scheduler_is_a_clear_error(onboarded, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        stopped = onboarded.ratchet("eval", "--cluster", f"tcp://127.0.0.1:{not_listening.getsockname()[1]}")
    assert (stopped.code, "no Dask scheduler" in stopped.err) == (2, True)


def test_a_source_in_an_object_store(onboarded, s3, dask):
    in_files(onboarded, s3, f"{s3}/*.csv")
    local = results(onboarded)
    onboarded.replace("ratchet.toml", str(s3), "s3://feeds")
    onboarded.commit("Read it from the store")
    assert results(onboarded, "--cluster", dask[0].scheduler.address) == results(onboarded) == local

    (s3 / "00.csv").write_text(companies.delivery(0).replace(",Other,", ",Japan,"))
    assert onboarded.ratchet("eval", "--json").json["sources"]["acme"]["fields"]["country"]["failed"] == 6
    onboarded.propose("onboard", "s3://feeds/01.csv", "--name", "stored").ok()
    onboarded.ratchet("verify", onboarded.approve()).ok()

    assert "There is no file" in onboarded.ratchet("onboard", "s3://feeds/gone.csv", "--yes").err
    denied = onboarded.spawn("eval", env={**os.environ, "AWS_SECRET_ACCESS_KEY": "wrong"})
    assert (denied.code, "check the address and your credentials" in denied.err) == (2, True)
