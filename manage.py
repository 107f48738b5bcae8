#!/usr/bin/env python3
"""Django's usual entry point. It takes the same commands as `./run`."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

if __name__ == "__main__":
    if not (find_spec("django") and find_spec("rattler")):
        run = str(Path(__file__).resolve().with_name("run"))
        os.execv(run, [run, *sys.argv[1:]])

    from memoryadmin.cli import main

    main()
