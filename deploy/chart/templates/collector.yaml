{{- if .Values.collector.enabled }}
{{- $name := printf "%s-collector" (include "jetlag.name" .) }}
{{- $collector := .Values.collector }}
{{- $trusted := include "jetlag.trusted" . }}
{{- $hasAppArmorField := semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}
{{- $unconfined := ternary (dict) (dict "container.apparmor.security.beta.kubernetes.io/collector" "unconfined") $hasAppArmorField }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}
  labels: {{- include "jetlag.labels" . | nindent 4 }}
spec:
  updateStrategy:
    rollingUpdate: {maxUnavailable: 25%}
  selector:
    matchLabels: {{- include "jetlag.selector" . | nindent 6 }}
      app.kubernetes.io/component: collector
  template:
    metadata:
      annotations: {{ toJson (merge (dict) $collector.podAnnotations $unconfined) }}
      labels: {{- include "jetlag.labels" . | nindent 8 }}
        app.kubernetes.io/component: collector
    spec:
      {{- include "jetlag.placement" (list . $collector) | nindent 6 }}
      serviceAccountName: {{ $name }}
      {{- with $collector.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              # Fargate runs no DaemonSet, whose Pods would wait there for ever.
              - matchExpressions: [{key: eks.amazonaws.com/compute-type, operator: NotIn, values: [fargate]}]
      hostPID: true
      containers:
        - name: collector
          {{- include "jetlag.image" . | nindent 10 }}
          args:
            - collector
            - --server={{ include "jetlag.serverUrl" . }}
            - --listen=0.0.0.0:4041
            - --daemon-set={{ $name }}
            - --state-dir=/state
            - --spool-size={{ $collector.spoolSize }}
            - --max-duration={{ $collector.maxDuration }}
            - --interval={{ $collector.interval }}
            - --wall={{ $collector.wall }}
            - {{ printf "--cluster=%s" $collector.cluster | quote }}
            {{- range $collector.podLabels }}
            - --pod-label={{ . }}
            {{- end }}
            {{- if $trusted }}
            - --ca-file=/authority/ca.crt
            {{- end }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - name: JETLAG_TOKEN
              valueFrom:
                secretKeyRef: {name: {{ include "jetlag.tokens" . }}, key: ingest}
            # The allocator would hold on to each chunk's memory.
            - {name: MIMALLOC_PURGE_DELAY, value: "0"}
          ports:
            - {name: metrics, containerPort: 4041}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson $collector.resources }}
          securityContext:
            # Only root gets a container's added capabilities.
            runAsUser: 0
            runAsGroup: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            capabilities:
              drop: [ALL]
              # The first looks into other containers' processes. With the others, it acts there as the JVM's user.
              add: [SYS_PTRACE, SETUID, SETGID]
            # SELinux and AppArmor would keep it from other containers' processes and files.
            seLinuxOptions: {type: spc_t}
            {{- if $hasAppArmorField }}
            appArmorProfile: {type: Unconfined}
            {{- end }}
          volumeMounts:
            - {name: state, mountPath: /state}
            {{- if $trusted }}
            - {name: authority, mountPath: /authority, readOnly: true}
            {{- end }}
      volumes:
        - name: state
          {{- if $collector.hostPath }}
          hostPath: {path: {{ quote $collector.hostPath }}, type: DirectoryOrCreate}
          {{- else }}
          emptyDir: {}
          {{- end }}
        {{- with $trusted }}
        - name: authority
          secret:
            secretName: {{ . }}
            items: [{key: ca.crt, path: ca.crt}]
        {{- end }}
{{- end }}
