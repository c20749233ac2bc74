# A pod that answers the handshake. Put your own work in hand_over, and your own image in the first container:
#
#   kubectl -n NAMESPACE apply -f database.yaml
#
# It needs the chart's value allowPodPatch, and the right to create a Role, which the stock edit role lacks. If the
# namespace has a draino-config already, add the entry to that one.
#
# The tests apply this file to a real API server, and run the script as a local process with this account's token.
# They write the request's file themselves. It has not run in a container, or under a real kubelet.
apiVersion: v1
kind: ConfigMap
metadata:
  name: draino-config
data:
  config.yaml: |
    workloads:
      - selector: app=database
        evict: true
        handshake: 5m  # Leave time for the kubelet, which can take a minute or more to update the request's file.
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: database-handshake
data:
  answer.sh: |
    set -u

    # Give up the lead, or save the state. After a failure or a restart it runs again, so make it safe to repeat.
    hand_over() {
      echo "handing over, for request $1"
    }

    answer() {
      echo "Authorization: Bearer $(cat "$ACCOUNT_DIR/token")" |
        curl --silent --show-error --fail --max-time 10 --output /dev/null --cacert "$ACCOUNT_DIR/ca.crt" \
          --request PATCH --header @- --header 'Content-Type: application/merge-patch+json' \
          --data "{\"metadata\": {\"annotations\": {\"draino/eviction-ready\": \"$1\"}}}" \
          "$API_URL/api/v1/namespaces/$POD_NAMESPACE/pods/$POD_NAME"
    }

    trap exit TERM
    answered=
    while true; do
      request=$(cat "$REQUEST_FILE")
      if [ -z "$request" ]; then
        answered=  # Nothing is asked, or the drain has stopped and the pod stays.
      elif [ "$request" != "$answered" ] && hand_over "$request" && answer "$request"; then
        answered=$request
      fi
      sleep 1
    done
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: database
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: database-handshake
rules:
  # Whoever may patch a pod may change its image, so name each replica and no other pod.
  - apiGroups: [""]
    resources: [pods]
    resourceNames: [database-0]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: database-handshake
subjects:
  - {kind: ServiceAccount, name: database}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: database-handshake}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: database
spec:
  serviceName: database
  replicas: 1
  selector:
    matchLabels: {app: database}
  template:
    metadata:
      labels: {app: database}
    spec:
      serviceAccountName: database
      containers:
        - name: database
          image: busybox:1.37
          command: [sleep, infinity]
        - name: handshake
          image: curlimages/curl:8.11.1  # Any image with sh and curl.
          command: [sh, /etc/handshake/answer.sh]
          env:
            - {name: API_URL, value: "https://kubernetes.default.svc"}
            - {name: ACCOUNT_DIR, value: /var/run/secrets/kubernetes.io/serviceaccount}
            - {name: REQUEST_FILE, value: /etc/draino/request}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
          volumeMounts:
            - {name: script, mountPath: /etc/handshake}
            - {name: request, mountPath: /etc/draino}
      volumes:
        - name: script
          configMap: {name: database-handshake}
        # A volume, since a variable would keep the value that it had when the container started.
        - name: request
          downwardAPI:
            items:
              - path: request
                fieldRef: {fieldPath: "metadata.annotations['draino/eviction-requested']"}
