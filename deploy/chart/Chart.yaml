apiVersion: v2
name: jetlag
description: Continuous profiling of Java services
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.25.0-0"
