"""Calls a local port, one request at a time and with no retry. It prints every failure, and every twentieth answer of each provider."""
import collections
import http.client
import sys
import time

port, path, connection_header = int(sys.argv[1]), sys.argv[2], sys.argv[3]
connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
answers = collections.Counter()
deadline = time.monotonic() + 600
while time.monotonic() < deadline:
    try:
        connection.request("GET", path, headers={"Connection": connection_header})
        response = connection.getresponse()
        body = response.read().decode().strip()
        answers[body] += 1
        if response.status != 200:
            print(f"failed: {response.status} {body!r}", flush=True)
        elif answers[body] % 20 == 0:
            print(f"{body}.", flush=True)
    except (OSError, http.client.HTTPException) as failure:
        print(f"failed: {failure!r}", flush=True)
        connection.close()
    # This paces the load, which would otherwise take the CPU from each JVM that starts.
    time.sleep(0.005)
