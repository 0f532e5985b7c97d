{{- $name := printf "%s-server" (include "jetlag.name" .) }}
{{- $volume := .Values.server.persistence }}
{{- $kept := lookup "v1" "PersistentVolumeClaim" .Release.Namespace $name }}
{{- $isUsed := and .Values.server.enabled $volume.enabled (not $volume.existingClaim) (not .Values.server.clickhouse.urls) }}
{{- if or $isUsed (include "jetlag.owns" (list . $kept)) }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
  labels: {{- include "jetlag.labels" . | nindent 4 }}
  annotations: {{- include "jetlag.kept" . | nindent 4 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- /* A claim can neither change its class nor shrink, so one that was kept gives the defaults. */}}
  {{- with $volume.storageClass | default (dig "spec" "storageClassName" "" $kept) }}
  storageClassName: {{ . }}
  {{- end }}
  resources:
    requests: {storage: {{ $volume.size | default (dig "spec" "resources" "requests" "storage" "20Gi" $kept) }}}
{{- end }}
