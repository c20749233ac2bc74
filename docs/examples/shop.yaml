apiVersion: v1
kind: ConfigMap
metadata: {name: draino-config, namespace: shop}
data:
  config.yaml: |
    workloads:
      - {selector: app=checkout, surge: true}
