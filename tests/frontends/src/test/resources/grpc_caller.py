"""Calls "greeter" by xDS, with no retry. It prints every failure, and for each 500 calls who answered."""
import collections
import time

import grpc

greet = grpc.insecure_channel("xds:///greeter", [("grpc.enable_retries", 0), ("grpc.enable_http_proxy", 0)]).unary_unary("/test.Greeter/Greet")
deadline = time.monotonic() + 600
while time.monotonic() < deadline:
    answers = collections.Counter()
    for call in range(500):
        try:
            answers[greet(b"", timeout=60).decode()] += 1
        except grpc.RpcError as failure:
            print("failed:", failure.code(), failure.details())
    print("answered:", dict(answers))
