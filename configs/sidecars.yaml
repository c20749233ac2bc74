# Pods with injected sidecars. Each injector adds emptyDir volumes, which would keep its pods from being evicted,
# although they hold only sockets, certificates and secrets that a new pod fetches again.
# An admin can give every namespace this list, as the chart's value defaults.scratchVolumes.
apiVersion: v1
kind: ConfigMap
metadata:
  name: draino-config
  namespace: shop
data:
  config.yaml: |
    nodeSelector: pool=shop
    conditions: [KernelDeadlock]
    scratchVolumes:
      # Istio
      - istio-envoy
      - istio-data
      - workload-socket
      - workload-certs
      - credential-socket
      # Linkerd
      - linkerd-identity-end-entity
      - linkerd-proxy-init-xtables-lock
      # Vault Agent Injector
      - vault-secrets
      - vault-secrets-custom-*
      - vault-agent-cache
      - home-init
      - home-sidecar
