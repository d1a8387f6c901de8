"""For what only a fresh interpreter can show."""

import os
import subprocess
import sys
import textwrap


def python(script, *, cwd=None, **environment):
    """What a script prints. It must succeed without a traceback in any thread."""
    command = [sys.executable, "-c", textwrap.dedent(script)]
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return done.stdout.strip()
