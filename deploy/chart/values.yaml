image:
  # Build it with deploy/Dockerfile, and push it to a registry of yours.
  repository: ""
  # The chart's appVersion by default.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

tokens:
  # A Secret with the keys `ingest` and `read`, each of at least 16 characters. Without one, both are generated, and
  # kept across upgrades and uninstalls. Tools that only render the chart, such as Argo CD, need one.
  existingSecret: ""

# Lets the collector use the `privileged` constraint, and leaves the server's user to OpenShift.
openshift: false

server:
  # False installs only collectors, which send to `collector.serverUrl`.
  enabled: true
  # Such as 30d. Empty keeps what the store has, which is 7d for a new one.
  retention: ""
  # More than one needs ClickHouse.
  replicas: 1
  clickhouse:
    # Each node's HTTP interface. With any, the data is kept there, and `diskBudget` and `persistence` do nothing.
    urls: []
    # Its name in system.clusters, if it has several nodes.
    cluster: ""
    database: jetlag
    # A Secret with the keys `user` and `password`.
    existingSecret: ""
    # A Secret whose `ca.crt` signed the nodes' certificates, if no public authority did.
    caSecretName: ""
  # Below the volume's size. Empty keeps what the store has: for a new one, four fifths of the volume up to 20GiB.
  diskBudget: ""
  persistence:
    # False loses all profiles with the Pod.
    enabled: true
    # Empty keeps the size of the claim that is there, and gives a new one 20Gi.
    size: ""
    storageClass: ""
    existingClaim: ""
  tls:
    # A Secret with `tls.crt` and `tls.key`, for the name NAME-server.NAMESPACE.svc. Without one, the release makes
    # an authority of its own, in the Secret NAME-authority.
    secretName: ""
    # More host names or addresses for that authority's certificate, such as a load balancer's.
    extraNames: []
    # Also take tokens and batches over plain HTTP, from clients and proxies that cannot use TLS.
    allowHttp: false
  service:
    type: ClusterIP
    port: 4040
  ingress:
    enabled: false
    className: ""
    host: ""
    tlsSecretName: ""
    annotations: {}
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 2Gi}
  extraArgs: []
  podAnnotations: {}
  nodeSelector:
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
  tolerations: []

collector:
  enabled: true
  # This release's server by default.
  serverUrl: ""
  # A Secret whose `ca.crt` signed the server's certificate, if neither a public authority nor this release's did.
  caSecretName: ""
  # The cluster's name, for a server that has several.
  cluster: ""
  # The CPU time between a thread's samples, and the time between wall-clock samples.
  interval: 10ms
  wall: 50ms
  # The longest temporary window.
  maxDuration: 1h
  # The Pods' labels that profiles can be selected by.
  podLabels: [app.kubernetes.io/version, version]
  spoolSize: 256MiB
  # A folder on each node, which keeps the spool and the temporary windows when the collector's Pod is replaced.
  # Empty uses an emptyDir, which keeps them only when its container restarts.
  hostPath: /var/lib/jetlag-collector
  resources:
    requests: {cpu: 20m, memory: 64Mi}
    limits: {memory: 256Mi}
  priorityClassName: ""
  podAnnotations: {}
  nodeSelector:
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
  tolerations:
    - operator: Exists
