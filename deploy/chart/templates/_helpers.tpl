{{- define "jetlag.name" -}}
{{- ternary .Release.Name (printf "%s-jetlag" .Release.Name) (contains "jetlag" .Release.Name) | trunc 50 | trimSuffix "-" -}}
{{- end }}

{{- define "jetlag.selector" -}}
app.kubernetes.io/name: jetlag
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "jetlag.labels" -}}
{{ include "jetlag.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "jetlag.tokens" -}}
{{ .Values.tokens.existingSecret | default (printf "%s-tokens" (include "jetlag.name" .)) }}
{{- end }}

{{/* What neither an uninstall nor an upgrade may delete. A later install of the same name takes it up again. */}}
{{- define "jetlag.kept" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end }}

{{/* Takes the root and an object that was looked up. One of ours is rendered even when unused, so that it is marked as kept. */}}
{{- define "jetlag.owns" -}}
{{ if eq (dig "metadata" "annotations" "meta.helm.sh/release-name" "" (index . 1)) (index . 0).Release.Name }}true{{ end }}
{{- end }}

{{/* Whether the server's certificate comes from the release's own authority. */}}
{{- define "jetlag.hasAuthority" -}}
{{ if and .Values.server.enabled (not .Values.server.tls.secretName) }}true{{ end }}
{{- end }}

{{- define "jetlag.authority" -}}
{{ include "jetlag.name" . }}-authority
{{- end }}

{{/* The Secret whose `ca.crt` the collectors trust. With none, they trust the public authorities. */}}
{{- define "jetlag.trusted" -}}
{{- if and (include "jetlag.hasAuthority" .) (not .Values.collector.serverUrl) -}}
{{ include "jetlag.authority" . }}
{{- else -}}
{{ .Values.collector.caSecretName }}
{{- end }}
{{- end }}

{{- define "jetlag.serverHost" -}}
{{ include "jetlag.name" . }}-server.{{ .Release.Namespace }}.svc
{{- end }}

{{- define "jetlag.serverUrl" -}}
{{- if .Values.collector.serverUrl -}}
{{ .Values.collector.serverUrl }}
{{- else if .Values.server.enabled -}}
https://{{ include "jetlag.serverHost" . }}:{{ .Values.server.service.port }}
{{- else -}}
{{ fail "Without a server, set collector.serverUrl" }}
{{- end }}
{{- end }}

{{- define "jetlag.image" -}}
image: "{{ required "Set image.repository to where you pushed the image of deploy/Dockerfile" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{/* Takes the root and one component's values. */}}
{{- define "jetlag.placement" -}}
{{- $root := index . 0 }}{{ $component := index . 1 -}}
enableServiceLinks: false
nodeSelector: {{ toJson $component.nodeSelector }}
tolerations: {{ toJson $component.tolerations }}
{{- with $root.Values.image.pullSecrets }}
imagePullSecrets:
{{- range . }}
  - name: {{ . }}
{{- end }}
{{- end }}
{{- end }}
