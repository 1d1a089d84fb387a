server:
  token_file: hub.token
  check_ca_file: internal-ca.pem
  protect_reads: true
access:
  - {token_file: on-call.token, operate: true}
  - {identity: "spiffe://staging/*", services: ["web-*"], namespaces: [staging, "pr-*"], operate: true}
