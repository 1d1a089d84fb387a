server:
  allowed_hosts: [hub.example, Dashboard.Example.]
  caller_memory_ms: 60000
