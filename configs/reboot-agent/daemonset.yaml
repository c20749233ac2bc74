# The smallest agent for an action that reboots. It has not run on a real machine: the tests apply this file to a real
# API server, and run the script as a local process with this account's token and a harmless REBOOT_COMMAND.
#
#   kubectl -n kube-system apply -f daemonset.yaml
#
# The chart's values that go with it:
#
#   actions:
#     - {name: reboot, annotate: {example.com/reboot: "true"}, until: rebooted, timeout: 20m}
apiVersion: v1
kind: ConfigMap
metadata:
  name: reboot-agent
data:
  agent.sh: |
    set -u
    boot_id=$(cat /proc/sys/kernel/random/boot_id)

    annotation() {
      kubectl get node "$NODE_NAME" --output "jsonpath={.metadata.annotations.$1}"
    }

    # The mark comes off as soon as the reboot may not run, so act on it at once, and never on one seen earlier.
    # Otherwise it stays until the node is Ready again, so it is still there when this starts after the reboot.
    # draino/record names the boot that is to end, which keeps one mark from rebooting the machine twice.
    trap exit TERM
    while true; do
      if [ "$(annotation 'example\.com/reboot')" = true ] && annotation draino/record | grep -qF "$boot_id"; then
        echo "rebooting $NODE_NAME"
        sh -c "$REBOOT_COMMAND"
      else
        echo "no reboot is asked of this boot"
      fi
      sleep "$POLL_SECONDS"
    done
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: reboot-agent
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: reboot-agent
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: reboot-agent
subjects:
  - {kind: ServiceAccount, name: reboot-agent, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: reboot-agent}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: reboot-agent
spec:
  selector:
    matchLabels: {app: reboot-agent}
  template:
    metadata:
      labels: {app: reboot-agent}
    spec:
      serviceAccountName: reboot-agent
      hostPID: true
      tolerations: [{operator: Exists}]
      containers:
        - name: agent
          image: alpine/k8s:1.34.1  # Any image with sh, kubectl and nsenter.
          command: [sh, /etc/agent/agent.sh]
          securityContext: {privileged: true}
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: REBOOT_COMMAND, value: nsenter -t 1 -m -- systemctl reboot}
            - {name: POLL_SECONDS, value: "30"}
          volumeMounts:
            - {name: script, mountPath: /etc/agent}
      volumes:
        - name: script
          configMap: {name: reboot-agent}
