"""Clean-up that also happens after `kill -9`."""

import subprocess


def when_we_end(script: str, argument: str) -> subprocess.Popen[bytes]:
    """Run a shell `script`, with `argument` as `$0`, when this process ends or calls `communicate` on the result."""
    return subprocess.Popen(
        ["sh", "-c", f"read _; {script}", argument],  # It reads a pipe that only we hold.
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
