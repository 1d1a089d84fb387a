# A cluster of three hubs, for any namespace. docs/installing.md makes the Secrets, and says what to change.
apiVersion: v1
kind: ConfigMap
metadata:
  name: muster
data:
  hub.yaml: |
    server:
      protect_reads: true
      cluster_tls: required
    access:
      - {token_file: /etc/muster/tokens/greeter.token, services: [greeter]}
---
# For clients. It is headless, so a client learns each ready hub's address, and moves by itself when its hub fails.
apiVersion: v1
kind: Service
metadata:
  name: muster
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: muster
  ports:
    - {name: public, port: 1337}
    - {name: control, port: 8337}
---
# For the members. None is ready until they have found each other, so their names must resolve before that.
apiVersion: v1
kind: Service
metadata:
  name: muster-members
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: muster
  ports:
    - {name: cluster, port: 7338}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: muster
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: muster
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: muster
spec:
  serviceName: muster-members
  replicas: 3
  # One hub alone never becomes ready, so none may wait for another.
  podManagementPolicy: Parallel
  # Lets clients learn a restarted hub's address before the next hub stops.
  minReadySeconds: 30
  selector:
    matchLabels:
      app.kubernetes.io/name: muster
  template:
    metadata:
      labels:
        app.kubernetes.io/name: muster
    spec:
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        runAsGroup: 65534
        fsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: muster
      containers:
        - name: hub
          image: registry.example/muster:0.1.0
          args:
            - serve
            - --config=/etc/muster/config/hub.yaml
            - --name=$(POD_NAME)
            - --cluster=muster-0=muster-0.muster-members:7338,muster-1=muster-1.muster-members:7338,muster-2=muster-2.muster-members:7338
            - --node-port=7337
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: MUSTER_ADVERTISE
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - {name: MUSTER_BIND, value: 0.0.0.0}
            - {name: MUSTER_CLUSTER_BIND, value: 0.0.0.0}
            - {name: MUSTER_DATA, value: /var/lib/muster}
            # A pod comes back at a new address, and by default Java would remember the old one for 30 s.
            - {name: MUSTER_JAVA_OPTS, value: -Xmx512m -Dsun.net.inetaddr.ttl=2}
            # The rest also serve the commands that you run in the pod, such as "muster cluster".
            - {name: MUSTER_REGISTRY, value: "hub://$(POD_NAME).muster-members"}
            - {name: MUSTER_TOKEN_FILE, value: /etc/muster/tokens/admin.token}
            - {name: MUSTER_TLS_CERT, value: /etc/muster/tls/hub.crt}
            - {name: MUSTER_TLS_KEY, value: /etc/muster/tls/hub.key}
            - {name: MUSTER_TLS_CA, value: /etc/muster/tls/ca.crt}
          ports:
            - {name: public, containerPort: 1337}
            - {name: control, containerPort: 8337}
            - {name: node, containerPort: 7337}
            - {name: cluster, containerPort: 7338}
          startupProbe:
            httpGet: {scheme: HTTPS, port: public, path: /v1/health}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {scheme: HTTPS, port: public, path: /v1/health}
            periodSeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {scheme: HTTPS, port: public, path: /v1/ready}
            periodSeconds: 2
            timeoutSeconds: 2
          # No limit on the processor, since a throttled leader misses its heartbeats.
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/muster}
            - {name: config, mountPath: /etc/muster/config, readOnly: true}
            - {name: tokens, mountPath: /etc/muster/tokens, readOnly: true}
            - {name: tls, mountPath: /etc/muster/tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: muster}
        - name: tokens
          secret: {secretName: muster-tokens}
        - name: tls
          secret: {secretName: muster-tls}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 2Gi}
