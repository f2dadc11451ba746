"""Runs a command, and prints its wall-clock time and its peak memory.

python3 measure.py COMMAND...
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    status = subprocess.run(sys.argv[1:], check=False).returncode
    seconds = time.perf_counter() - start
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{seconds:.2f} s (user {usage.ru_utime:.1f} s, system {usage.ru_stime:.1f} s), "
        f"peak memory {usage.ru_maxrss / 1024:.0f} MiB"
    )
    sys.exit(status)
