"""A real Ray cluster of two nodes on loopback. It prints its address, and kills a node for each line that it reads."""

import sys

import ray._private.node
from ray.cluster_utils import Cluster

# The dashboard's process asks cloud metadata services where it runs, even with usage statistics off.
ray._private.node.Node.start_api_server = lambda *_, **__: None

quick = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500, "health_check_failure_threshold": 4}
local = {"node_ip_address": "127.0.0.1", "include_log_monitor": False}
cluster = Cluster()
cluster.add_node(include_dashboard=False, no_monitor=True, _system_config=quick, **local)
second = cluster.add_node(**local)
print(cluster.address, flush=True)
for _ in sys.stdin:
    second.kill_all_processes(check_alive=False, allow_graceful=False)
cluster.shutdown()
