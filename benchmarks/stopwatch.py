"""`stopwatch.py RESULT COMMAND...` writes a command's start, seconds and peak memory to RESULT.

A child's peak memory starts at its parent's, so the parent has to be this small process.
"""

import os
import sys
import time

if __name__ == "__main__":
    started = time.time()
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
    with open(sys.argv[1], "w") as result:  # noqa: PTH123
        print(started, time.time() - started, usage.ru_maxrss / 1024, file=result)
    sys.exit(os.waitstatus_to_exitcode(status))
