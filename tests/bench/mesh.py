"""What a service mesh's webhook adds to a pod. The names are Istio's."""

import json

from localcluster import Json

_SCRATCH = ("workload-socket", "credential-socket", "workload-certs", "istio-envoy", "istio-data")
_IMAGE = "registry.example.com/mesh/proxy:1.24.2"


def inject(pod: Json, app: str) -> None:
    volumes: list[Json] = [{"name": name, "emptyDir": {}} for name in _SCRATCH]
    volumes.append({"name": "istiod-ca-cert", "configMap": {"name": "istio-ca-root-cert"}})
    resources = {"requests": {"cpu": "20m", "memory": "64Mi"}, "limits": {"cpu": "2", "memory": "1Gi"}}
    proxy = {
        "name": "istio-proxy",
        "image": _IMAGE,
        "args": ["proxy", "sidecar", "--proxyLogLevel=warning"],
        "env": [{"name": f"MESH_SETTING_{number}", "value": f"{app}.cluster.local"} for number in range(12)],
        "ports": [{"name": "http-envoy-prom", "containerPort": 15090}],
        "resources": resources,
        "readinessProbe": {"httpGet": {"path": "/healthz/ready", "port": 15021}},
        "volumeMounts": [{"name": each["name"], "mountPath": f"/var/run/{each['name']}"} for each in volumes],
    }
    pod["spec"]["initContainers"] = [{"name": "istio-init", "image": _IMAGE, "resources": resources}]
    pod["spec"]["containers"].append(proxy)
    pod["spec"]["volumes"] += volumes
    added = {"initContainers": ["istio-init"], "containers": ["istio-proxy"], "volumes": [v["name"] for v in volumes]}
    pod["metadata"]["labels"].update(
        {
            "security.istio.io/tlsMode": "istio",
            "service.istio.io/canonical-name": app,
            "service.istio.io/canonical-revision": "1.2.3",
        }
    )
    pod["metadata"]["annotations"].update(
        {
            "istio.io/rev": "default",
            "kubectl.kubernetes.io/default-container": "app",
            "kubectl.kubernetes.io/default-logs-container": "app",
            "prometheus.io/path": "/stats/prometheus",
            "prometheus.io/port": "15020",
            "sidecar.istio.io/status": json.dumps(added),
        }
    )
