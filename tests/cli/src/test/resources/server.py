"""A server to wrap. It prints each signal that it gets, and stops on TERM or QUIT once the file in its second argument exists."""
import os
import signal
import socket
import sys
import time

port, gate = int(sys.argv[1]), sys.argv[2]
stopping = False


def say(line):
    os.write(1, f"{line}\n".encode())


def heard(number, frame):
    global stopping
    say(f"server got {signal.Signals(number).name}")
    stopping = stopping or number in (signal.SIGTERM, signal.SIGQUIT)


for name in "TERM INT QUIT HUP USR1 USR2 WINCH ALRM ABRT PIPE TTIN TTOU TSTP URG XCPU PWR RTMIN RTMAX".split():
    signal.signal(getattr(signal, "SIG" + name), heard)
say(f"server is {os.getpid()}")
listener = socket.create_server(("127.0.0.1", port), backlog=1000)
deadline = time.monotonic() + 180
while time.monotonic() < deadline and not (stopping and os.path.exists(gate)):
    time.sleep(0.01)
say("server drained")
