apiVersion: v2
name: draino
description: Cordons and drains unhealthy nodes, by the rules that each tenant writes in its own ConfigMap
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
keywords: [drain, cordon, node, multi-tenant]
