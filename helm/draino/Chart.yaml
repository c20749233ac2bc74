apiVersion: v2
name: draino
description: Cordons and drains unhealthy nodes, by the rules that each tenant writes in its own ConfigMap
type: application
# The only place that has the version: the programs and the packages take theirs from here.
version: &version 0.1.0
appVersion: *version
kubeVersion: ">=1.29.0-0"
keywords: [drain, cordon, node, multi-tenant]
