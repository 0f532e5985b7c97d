{{/* Kubernetes has no one way to tell an Ingress that its backend speaks TLS, so each controller is told in its own. */}}
{{- define "jetlag.reencrypts" -}}
{{ if and .Values.server.ingress.enabled (include "jetlag.hasAuthority" .) (not .Values.server.tls.allowHttp) }}true{{ end }}
{{- end }}

{{- define "jetlag.hasTraefik" -}}
{{ if and (include "jetlag.reencrypts" .) (.Capabilities.APIVersions.Has "traefik.io/v1alpha1") }}true{{ end }}
{{- end }}

{{- define "jetlag.ingressAnnotations" -}}
{{- if include "jetlag.reencrypts" . }}
nginx.ingress.kubernetes.io/backend-protocol: HTTPS
alb.ingress.kubernetes.io/backend-protocol: HTTPS
haproxy.org/server-ssl: "true"
{{- if .Values.openshift }}
route.openshift.io/termination: reencrypt
route.openshift.io/destination-ca-certificate-secret: {{ include "jetlag.authority" . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "jetlag.serviceAnnotations" -}}
{{- if include "jetlag.reencrypts" . }}
cloud.google.com/app-protocols: '{"http":"HTTPS"}'
konghq.com/protocol: https
projectcontour.io/upstream-protocol.tls: http
{{- end }}
{{- if include "jetlag.hasTraefik" . }}
traefik.ingress.kubernetes.io/service.serversscheme: https
traefik.ingress.kubernetes.io/service.serverstransport: {{ .Release.Namespace }}-{{ include "jetlag.name" . }}-server@kubernetescrd
{{- end }}
{{- end }}
