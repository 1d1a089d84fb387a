server:
  store: disk
  data: /var/lib/muster
  restore: /var/backups/muster
  name: a
  cluster:
    a: hub-a.example:7338
    b: hub-b.example:7338
  join: false
  cluster_bind_addr: 0.0.0.0
  cluster_port: 17338
  cluster_tls: required
  election_timeout_ms: 1000
