"""Answers each call with its port, until SIGTERM."""
import signal
import sys
from concurrent import futures

import grpc

server = grpc.server(futures.ThreadPoolExecutor(4))
server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(
    "test.Greeter", {"Greet": grpc.unary_unary_rpc_method_handler(lambda request, context: sys.argv[1].encode())})])
server.add_insecure_port("127.0.0.1:" + sys.argv[1])
server.start()
signal.signal(signal.SIGTERM, lambda *ignored: server.stop(30))
print("serving")
server.wait_for_termination(600)
