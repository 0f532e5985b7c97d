{{- if include "jetlag.hasAuthority" . }}
{{- $name := printf "%s-server" (include "jetlag.name" .) }}
{{- /* The first server fills it. A key made here would differ at each rendering that has no `lookup`. */}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "jetlag.authority" . }}
  labels: {{- include "jetlag.labels" . | nindent 4 }}
  annotations: {{- include "jetlag.kept" . | nindent 4 }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  labels: {{- include "jetlag.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  labels: {{- include "jetlag.labels" . | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [{{ include "jetlag.authority" . }}], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "jetlag.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
{{- end }}
