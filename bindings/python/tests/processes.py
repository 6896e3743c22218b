import subprocess
import sys
import textwrap


def printed_by(code, env=None):
    """What a new interpreter prints."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    return subprocess.check_output(command, text=True, timeout=120, env=env).strip()
