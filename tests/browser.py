"""Pages, as a real browser builds them."""

import html
import os
import re
import shutil
import subprocess

import pytest

MARKUP = "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"
QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"


def browse(page):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("Chromium is not on the PATH")
    options = ["--headless", "--disable-gpu", *QUIET.split(), "--host-resolver-rules=MAP * ~NOTFOUND"]
    options += [f"--user-data-dir={page.parent / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    done = subprocess.run(
        [browser, *options, "--dump-dom", page.as_uri()], capture_output=True, text=True, check=True, timeout=60
    )
    return done.stdout


def visible(dom):
    return " ".join(html.unescape(re.sub(r"<style>.*</style>|<[^>]*>", " ", dom, flags=re.DOTALL)).split())


def assert_inert(dom):
    assert not re.search(r"<(script|img|link|a|iframe)\b|url\(|<title>ran", dom)
