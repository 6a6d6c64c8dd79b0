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
from ratchet.adapters import cluster
from ratchet.cli.demo import companies
from shaped_feeds import STEPPED_ORDERS, as_csv, in_workspace

KEYS = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test-secret"}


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
