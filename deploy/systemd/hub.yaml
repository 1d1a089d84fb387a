# /etc/muster/hub.yaml. As it is, this runs one hub on loopback. docs/settings.md lists every key.
server:
  public_port: 1337
  control_port: 8337
  node_port: 7337

  # To serve other machines. The token lets a client register, and protect_reads asks for it on lookups too.
  #bind_addr: 0.0.0.0
  #token_file: /etc/muster/token
  #protect_reads: true

  # To speak TLS. A cluster needs it, with a certificate that names this member's host.
  #tls_cert_file: /etc/muster/hub.crt
  #tls_key_file: /etc/muster/hub.key
  #tls_ca_file: /etc/muster/ca.crt

  # To be a member of a cluster. Each has its own name, and all have the same list.
  #name: a
  #cluster: [a=hub-a.example:7338, b=hub-b.example:7338, c=hub-c.example:7338]

# Further tokens, each of which may register only in its own services.
#access:
#  - {token_file: /etc/muster/web.token, services: [web]}
