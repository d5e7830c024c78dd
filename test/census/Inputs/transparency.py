import os
import pty
import signal
import subprocess
import sys
import termios
import unittest
from subprocess import PIPE

RUN = [sys.argv.pop(), "run"]
# Says which signals came, up to the SIGUSR2 that ends it. Their order is kept,
# since the lowest is taken first.
COUNT_SIGNALS = """
import signal
wanted = {signal.SIGINT, signal.SIGUSR2, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
while (got := signal.sigwait(wanted)) != signal.SIGUSR2:
    print(got.name, flush=True)
"""
COUNTER = ["./actor", "execvp", sys.executable, "-Sc", COUNT_SIGNALS]


def start(*command, **options):
    return subprocess.Popen(
        [*RUN, *command], stdout=PIPE, stderr=PIPE, text=True, **options
    )


class Terminal:
    def __init__(self, *command):
        self.pid, self.master = pty.fork()
        if self.pid == 0:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            # Ctrl-C flushes the output after it signals, and so may take the verdict.
            modes = termios.tcgetattr(0)
            modes[3] |= termios.NOFLSH
            termios.tcsetattr(0, termios.TCSANOW, modes)
            os.execv(RUN[0], [*RUN, *command])
        self.seen = b""

    def expect(self, text):
        while text not in self.seen:
            self.seen += os.read(self.master, 4096)

    def finish(self):
        self.expect(b"CENSUS")
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        os.close(self.master)
        return status


class Transparency(unittest.TestCase):
    def test_input_and_output_pass_through_untouched(self):
        data = "line\n" * 100_000
        for options in [], ["--policy", "pattern.yaml"]:
            census = start(*options, "./actor", "execvp", "cat", stdin=PIPE)
            self.assertEqual(census.communicate(data)[0], data)
            self.assertEqual(census.returncode, 0)

    def test_masks_and_ignored_signals_are_inherited(self):
        def alter():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR1})

        show = ["grep", "^Sig[BI]", "/proc/self/status"]
        alone = subprocess.check_output(show, preexec_fn=alter, text=True)
        seen, verdict = start(*show, preexec_fn=alter).communicate()
        self.assertEqual(seen, alone)
        self.assertIn("(exited 0)", verdict)

    def test_closed_streams_stay_closed(self):
        probe = "./actor execvp test ! -e /proc/self/fd/0"
        census = start(*probe.split(), preexec_fn=lambda: os.close(0))
        census.communicate()
        self.assertEqual(census.returncode, 0)

    def test_a_lost_reader_ends_the_writer(self):
        census = start("--policy", "pattern.yaml", "yes")
        census.stdout.close()
        with census:
            self.assertIn("the command died of SIGPIPE", census.stderr.read())

    def test_no_exec_is_interrupted_by_a_child_that_ends(self):
        race = "sh -c '/bin/true & : & exec /bin/true'"
        census = start("sh", "-ec", f"for i in $(seq 200); do {race}; done; ./actor")
        self.assertIn("census passed", census.communicate()[1])

    def test_the_terminal_stays_one(self):
        script = "test -t 0 && test -t 1 && test -t 2 && read x && ./actor say got$x"
        for options in [], ["--policy", "pattern.yaml"]:
            terminal = Terminal(*options, "sh", "-c", script)
            os.write(terminal.master, b"it\n")
            self.assertEqual(terminal.finish(), 0)
            self.assertIn(b"gotit\r\n", terminal.seen)

    def test_ctrl_c_arrives_once(self):
        terminal = Terminal(*COUNTER)
        terminal.expect(b"ready")
        os.write(terminal.master, b"\x03")
        terminal.expect(b"SIGINT\r")
        os.kill(terminal.pid, signal.SIGUSR2)
        self.assertEqual(terminal.finish(), 0)
        self.assertEqual(terminal.seen.count(b"SIGINT\r"), 1)

    def test_ctrl_c_ends_the_census_as_it_ends_the_command(self):
        terminal = Terminal("./actor", "say", "ready", "hang")
        terminal.expect(b"ready")
        os.write(terminal.master, b"\x03")
        self.assertEqual(terminal.finish(), -signal.SIGINT)

    def test_a_signal_for_the_census_or_its_group_arrives_once(self):
        for send in os.kill, os.killpg:
            census = start(*COUNTER, start_new_session=True)
            census.stdout.readline()
            send(census.pid, signal.SIGTERM)
            self.assertEqual(census.stdout.readline(), "SIGTERM\n")
            census.send_signal(signal.SIGUSR2)
            self.assertEqual(census.communicate()[0], "")

    def test_a_signal_ends_the_wait_for_a_daemon(self):
        census = start("./actor", "daemon", "say", "ready", "hang")
        census.stdout.readline()
        census.terminate()
        verdict = census.communicate()[1]
        self.assertIn("interrupted by SIGTERM", verdict)
        self.assertIn("census: survivor", verdict)
        self.assertEqual(census.returncode, 1)

    def test_programs_outlive_a_killed_census(self):
        census = start(
            "./actor", "say", "ready", "read", "execvp", "./actor", "leak", stdin=PIPE
        )
        census.stdout.readline()
        census.kill()
        census.wait()
        self.assertIn("deadbyte: leak", census.communicate("\n")[1])


signal.alarm(300)
unittest.main()
