"""Short runs of the fault benchmarks. Their caps and forks need a process of their own."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="resource limits and fork")


@pytest.mark.parametrize(("benchmark_name", "count"), [("fuzz", 25), ("writes", 1)])
def test_no_fault_is_found(benchmark_name, count):
    command = [sys.executable, "-m", f"tests.benchmarks.{benchmark_name}", str(count)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
