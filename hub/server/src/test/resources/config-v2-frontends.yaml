server:
  xds_port: 18000
  dns_port: 8600
  consul_port: 8500
  eureka_port: 8761
  frontend_bind_addr: 0.0.0.0
  frontend_tls: "off"
  dns_namespaces: [default, staging]
  datacenter: west
  xds_settle_ms: 500
  dns_cache_ms: 30000
  consul_cache_ms: 3000
  consul_settle_ms: 1000
  eureka_cache_ms: 5000
  dns_max_excess_kib: 512
