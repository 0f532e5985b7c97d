{{- if .Values.server.enabled }}
{{- $name := printf "%s-server" (include "jetlag.name" .) }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "jetlag.labels" . | nindent 4 }}
  annotations: {{ include "jetlag.serviceAnnotations" . | fromYaml | toJson }}
spec:
  type: {{ .Values.server.service.type }}
  selector: {{- include "jetlag.selector" . | nindent 4 }}
    app.kubernetes.io/component: server
  ports:
    {{- /* Scrapers choose a port and its scheme by this name, and metrics are served over plain HTTP too. */}}
    - name: {{ if .Values.server.tls.secretName }}https{{ else }}http{{ end }}
      {{- /* A mesh would go by the name, and take TLS for broken HTTP. */}}
      appProtocol: {{ if .Values.server.tls.allowHttp }}tcp{{ else }}https{{ end }}
      port: {{ .Values.server.service.port }}
      targetPort: http
{{- $ingress := .Values.server.ingress }}
{{- if $ingress.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}
  labels: {{- include "jetlag.labels" . | nindent 4 }}
  annotations: {{ toJson (merge (dict) $ingress.annotations (include "jetlag.ingressAnnotations" . | fromYaml)) }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ . }}
  {{- end }}
  {{- with $ingress.tlsSecretName }}
  tls:
    - hosts: [{{ quote $ingress.host }}]
      secretName: {{ . }}
  {{- end }}
  rules:
    - host: {{ required "An Ingress needs server.ingress.host" $ingress.host | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ $name }}
                port: {number: {{ .Values.server.service.port }}}
{{- end }}
{{- if include "jetlag.hasTraefik" . }}
---
apiVersion: traefik.io/v1alpha1
kind: ServersTransport
metadata:
  name: {{ $name }}
  labels: {{- include "jetlag.labels" . | nindent 4 }}
spec:
  serverName: {{ include "jetlag.serverHost" . }}
  rootCAsSecrets: [{{ include "jetlag.authority" . }}]
{{- end }}
{{- end }}
