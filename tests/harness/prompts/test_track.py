import subprocess
import sys


def test_importing_the_track_loads_no_slow_library():
    code = "import sys, ratchet.prompts.track; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"polars", "numpy", "asyncio", "openai", "anthropic", "claude_agent_sdk"}.isdisjoint(modules)
