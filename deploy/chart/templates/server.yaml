{{- if .Values.server.enabled }}
{{- $name := printf "%s-server" (include "jetlag.name" .) }}
{{- $server := .Values.server }}
{{- $clickhouse := $server.clickhouse }}
{{- $hasAuthority := include "jetlag.hasAuthority" . }}
{{- $confined := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) }}
{{- if and (gt (int $server.replicas) 1) (not $clickhouse.urls) }}
{{- fail "Several servers need a store that they can share. Set server.clickhouse.urls, or server.replicas=1" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "jetlag.labels" . | nindent 4 }}
spec:
  replicas: {{ $server.replicas }}
  # The embedded store has one writer.
  strategy: {type: {{ if $clickhouse.urls }}RollingUpdate{{ else }}Recreate{{ end }}}
  selector:
    matchLabels: {{- include "jetlag.selector" . | nindent 6 }}
      app.kubernetes.io/component: server
  template:
    metadata:
      annotations: {{ toJson $server.podAnnotations }}
      labels: {{- include "jetlag.labels" . | nindent 8 }}
        app.kubernetes.io/component: server
    spec:
      {{- include "jetlag.placement" (list . $server) | nindent 6 }}
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        {{- if not .Values.openshift }}
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        {{- end }}
      {{- if $hasAuthority }}
      serviceAccountName: {{ $name }}
      initContainers:
        - name: certify
          {{- include "jetlag.image" . | nindent 10 }}
          args:
            - certify
            - --secret={{ include "jetlag.authority" . }}
            - --mounted=/authority
            - --output=/tls
            {{- $host := include "jetlag.serverHost" . }}
            {{- $names := list $name (trimSuffix ".svc" $host) $host (printf "%s.cluster.local" $host) "localhost" "127.0.0.1" }}
            {{- range concat $names ($server.tls.extraNames | default list) }}
            - {{ printf "--name=%s" . | quote }}
            {{- end }}
          resources: {{ toJson $server.resources }}
          securityContext: {{ toJson $confined }}
          volumeMounts:
            - {name: authority, mountPath: /authority, readOnly: true}
            - {name: account, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
            - {name: tls, mountPath: /tls}
      {{- end }}
      containers:
        - name: server
          {{- include "jetlag.image" . | nindent 10 }}
          args:
            - server
            - --listen=0.0.0.0:4040
            {{- with $server.retention }}
            - --retention={{ . }}
            {{- end }}
            {{- if $clickhouse.urls }}
            {{- range $clickhouse.urls }}
            - {{ printf "--clickhouse=%s" . | quote }}
            {{- end }}
            {{- with $clickhouse.cluster }}
            - --clickhouse-cluster={{ . }}
            {{- end }}
            - --clickhouse-database={{ $clickhouse.database }}
            {{- if $clickhouse.caSecretName }}
            - --clickhouse-ca-file=/clickhouse/ca.crt
            {{- end }}
            {{- else }}
            - --data-dir=/data
            {{- with $server.diskBudget }}
            - --disk-budget={{ . }}
            {{- end }}
            {{- end }}
            - --tls-cert=/tls/tls.crt
            - --tls-key=/tls/tls.key
            - --allow-http={{ if $server.tls.allowHttp }}anywhere{{ else }}loopback{{ end }}
            {{- range $server.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: JETLAG_INGEST_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ include "jetlag.tokens" . }}, key: ingest}
            - name: JETLAG_READ_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ include "jetlag.tokens" . }}, key: read}
            {{- with $clickhouse.existingSecret }}
            - name: JETLAG_CLICKHOUSE_USER
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: user}
            - name: JETLAG_CLICKHOUSE_PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: password}
            {{- end }}
          ports:
            - {name: http, containerPort: 4040}
          startupProbe:
            httpGet: {path: /healthz, port: http, scheme: HTTPS}
            periodSeconds: 2
            {{- /* The server listens only once it has migrated its store. A migration that takes over an hour goes on after the restart. */}}
            failureThreshold: 1800
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            {{- /* A shard that is down fails /readyz on all servers at once, and none would be left to say why. */}}
            httpGet: {path: {{ if $clickhouse.urls }}/healthz{{ else }}/readyz{{ end }}, port: http, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson $server.resources }}
          securityContext: {{ toJson $confined }}
          volumeMounts:
            {{- if not $clickhouse.urls }}
            - {name: data, mountPath: /data}
            {{- end }}
            {{- if $clickhouse.caSecretName }}
            - {name: clickhouse, mountPath: /clickhouse, readOnly: true}
            {{- end }}
            - {name: tmp, mountPath: /tmp}
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        {{- if not $clickhouse.urls }}
        - name: data
          {{- if $server.persistence.enabled }}
          persistentVolumeClaim: {claimName: {{ $server.persistence.existingClaim | default $name }}}
          {{- else }}
          emptyDir: {}
          {{- end }}
        {{- end }}
        {{- with $clickhouse.caSecretName }}
        - name: clickhouse
          secret: {secretName: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}
        {{- end }}
        - {name: tmp, emptyDir: {}}
        {{- if $hasAuthority }}
        - {name: tls, emptyDir: {medium: Memory}}
        - name: authority
          secret: {secretName: {{ include "jetlag.authority" . }}}
        # The server itself gets no token.
        - name: account
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap: {name: kube-root-ca.crt}
              - downwardAPI: {items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]}
        {{- else }}
        - name: tls
          secret: {secretName: {{ $server.tls.secretName }}}
        {{- end }}
{{- end }}
