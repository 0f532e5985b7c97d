{{- if not (or .Values.tokens.existingSecret .Values.server.enabled) }}
{{- fail "Without a server, set tokens.existingSecret to a Secret whose `ingest` is the other server's token" }}
{{- end }}
{{- $name := printf "%s-tokens" (include "jetlag.name" .) }}
{{- $kept := lookup "v1" "Secret" .Release.Namespace $name }}
{{- if or (not .Values.tokens.existingSecret) (include "jetlag.owns" (list . $kept)) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "jetlag.labels" . | nindent 4 }}
  annotations: {{- include "jetlag.kept" . | nindent 4 }}
data:
  ingest: {{ dig "data" "ingest" (randAlphaNum 40 | b64enc) $kept }}
  read: {{ dig "data" "read" (randAlphaNum 40 | b64enc) $kept }}
{{- end }}
