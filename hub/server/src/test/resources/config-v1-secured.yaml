# The keys for the store and for security, each at a value of its own.
server:
  store: etcd://a:2379,b:2379/hub?lock_ttl=5s
  standby: true
  public_bind_addr: 10.0.0.1
  control_bind_addr: 10.0.0.2
  node_bind_addr: 10.0.0.3
  tls_cert_file: hub.pem
  tls_key_file: hub.key
  tls_ca_file: ca.pem
  public_tls: on
  control_tls: optional
  node_tls: required
  protect_reads: true
access:
  - {identity: "spiffe://prod/payments/*", services: [payments, "payments-*"]}
  - {token_file: read.token, services: []}
