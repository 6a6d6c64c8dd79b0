import subprocess
import sys
import tarfile
import zipfile

from driver import PROJECT


def built(target, source, folder):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", folder]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    [file] = folder.iterdir()
    return file


def test_a_wheel_made_from_the_sdist_runs_the_demo_outside_the_checkout(tmp_path, monkeypatch):
    with tarfile.open(built("sdist", PROJECT, tmp_path / "sdist")) as sdist:
        sdist.extractall(tmp_path / "source", filter="data")
    with zipfile.ZipFile(built("wheel", next((tmp_path / "source").iterdir()), tmp_path / "wheel")) as wheel:
        wheel.extractall(site := tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(site))

    def python(*args, cwd=tmp_path):
        return subprocess.run([sys.executable, *args], cwd=cwd, check=True, capture_output=True, text=True).stdout

    assert python("-c", "import ratchet; print(ratchet.__file__)").startswith(str(site))
    python("-m", "ratchet", "demo", "demo")
    python("-m", "ratchet", "report", "--html", "report.html", cwd=tmp_path / "demo")
    for path in ("agents/implementer.md", "hooks/guard.sh", ".claude/settings.json"):
        assert (tmp_path / "demo" / path).read_text() == (PROJECT / path).read_text()
