"""Registers with py-consul and py_eureka_client, finds each provider through the other's client, and leaves at Enter."""
import sys

import consul
from py_eureka_client import eureka_client

agent = consul.Consul(host="127.0.0.1", port=int(sys.argv[1]))
agent.agent.service.register("by-consul", service_id="c1", address="10.0.0.1", port=80, tags=["a"], check=consul.Check.ttl("1h"))
agent.agent.check.ttl_pass("service:c1")
index, nobody = agent.health.service("by-eureka", passing=True)

client = eureka_client.init(eureka_server=f"http://127.0.0.1:{sys.argv[2]}/eureka", app_name="by-eureka", instance_host="10.0.0.2",
                            instance_ip="10.0.0.2", instance_port=81, renewal_interval_in_secs=1)
index, found = agent.health.service("by-eureka", index=index, passing=True)
print("consul found", [(entry["Service"]["Address"], entry["Service"]["Port"]) for entry in found])
for line in sys.stdin:
    if not line.strip():
        break
    print("eureka found", [(each.ipAddr, each.port.port) for each in client.applications.get_application(line.strip()).up_instances])
eureka_client.stop()
agent.agent.service.deregister("c1")
print("left")
