server:
  node_socket: /run/muster/hub.sock
