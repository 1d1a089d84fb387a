# A sample application: two nodes that serve "greeter". It has no Service, because callers find its pods through the hubs.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: greeter
spec:
  replicas: 2
  # A node listens a moment before it is listed, and an old pod must not stop until its successor is listed.
  minReadySeconds: 10
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: greeter
  template:
    metadata:
      labels:
        app.kubernetes.io/name: greeter
    spec:
      # Time to withdraw, and to finish the calls under way. No preStop sleep is needed.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: greeter
          image: registry.example/muster:0.1.0
          args: [echo, greeter, --port=7000]
          env:
            # The address at which callers reach this pod.
            - name: MUSTER_ADVERTISE
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - {name: MUSTER_REGISTRY, value: "hub://muster"}
            - {name: MUSTER_TOKEN_FILE, value: /etc/muster/greeter.token}
            - {name: MUSTER_TLS_CA, value: /etc/muster/ca.crt}
            - {name: MUSTER_JAVA_OPTS, value: -Xmx128m -Dsun.net.inetaddr.ttl=2}
          ports:
            - {name: node, containerPort: 7000}
          readinessProbe:
            tcpSocket: {port: node}
            periodSeconds: 2
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: muster, mountPath: /etc/muster, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: muster
          secret: {secretName: greeter-muster}
        - name: tmp
          emptyDir: {}
