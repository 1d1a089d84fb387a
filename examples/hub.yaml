server:
  public_port: 1337
  control_port: 8337
bundles:
  capacity:
    maxSlots: 16
