"""Python imports this by itself as it starts. Any Python may, so it is written for the oldest."""

import os
import sys

if __name__ == "sitecustomize":
    if sys.version_info[:2] >= (3, 8):  # noqa: UP036
        __import__("otto_hooks.start").start.start()
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]

    # Make way for the sitecustomize that would have been imported otherwise.
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        sys.modules["sitecustomize"] = this
        if "sitecustomize" not in str(error):
            raise
