"""iprof-c in the foreground of a terminal."""
import contextlib
import fcntl
import os
import pty
import struct
import subprocess
import termios

from support.product import IPROF, TIMEOUT_S


class Terminal:
    def __init__(self, *args, columns=120, stdout=None, env=None):
        self.reader, writer = pty.openpty()
        fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.process = subprocess.Popen(
            [IPROF, *args], stdin=writer, stdout=stdout or writer, stderr=writer, start_new_session=True,
            env={**os.environ, "TERM": "xterm", "NO_COLOR": "1", **(env or {})},
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(writer)

    def screen(self):
        """All that it wrote there, once it has succeeded."""
        output = b""
        with contextlib.suppress(OSError):  # how Linux says that the other side has closed
            while more := os.read(self.reader, 65536):
                output += more
        os.close(self.reader)
        assert self.process.wait(TIMEOUT_S) == 0, output
        return output.decode().replace("\r\n", "\n")
