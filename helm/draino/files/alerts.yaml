# A Prometheus rule file. The chart puts the name of its Service in place of the job's name, and the release's
# namespace in place of kube-system. Each alert's `namespace` is that of whoever can mend the cause.
groups:
  - name: draino
    rules:
      - alert: DrainoNoLeader
        expr: absent(draino_leader{job="draino"} == 1)
        for: 5m
        labels: {severity: critical, namespace: kube-system}
        annotations:
          summary: No replica of draino leads, so no node is drained.
      - alert: DrainoCacheStale
        expr: max by (job, resource) (draino_watch_stale_seconds{job="draino"}) > 0
        for: 5m
        labels: {severity: warning, namespace: kube-system}
        annotations:
          summary: draino cannot watch {{ $labels.resource }}. Its log names the cause.
      - alert: DrainoRequestsFailing
        expr: >-
          sum by (job) (rate(draino_api_requests_total{job="draino", code=~"0|401|403|5.."}[5m]))
          / sum by (job) (rate(draino_api_requests_total{job="draino"}[5m])) > 0.1
        for: 15m
        labels: {severity: warning, namespace: kube-system}
        annotations:
          summary: Over a tenth of draino's requests to the API server fail.
      - alert: DrainoZoneBreakerTripped
        expr: max by (job) (draino_tripped_zones{job="draino"}) > 0
        for: 5m
        labels: {severity: critical, namespace: kube-system}
        annotations:
          summary: Most of a zone is unhealthy, and draino has stopped draining there.
      # A blocked node is draining again during each retry, which must not restart the wait.
      - alert: DrainoDrainBlocked
        expr: >-
          sum by (job, tenant) (draino_nodes{job="draino", state=~"blocked|draining"}) > 0
          and sum by (job, tenant) (max_over_time(draino_nodes{job="draino", state="blocked"}[15m])) > 0
        for: 30m
        labels: {severity: warning, namespace: '{{ or $labels.tenant "kube-system" }}'}
        annotations:
          summary: A drain of {{ or $labels.tenant "the platform" }} is blocked. The node's events name the pods.
      # A scrape that does not honour labels renames the pod's namespace to exported_namespace.
      - alert: DrainoPodBlocksDrain
        expr: sum by (job, namespace, exported_namespace, reason) (draino_blocking_pods{job="draino"}) > 0
        for: 15m
        labels: {severity: warning, namespace: '{{ or $labels.exported_namespace $labels.namespace }}'}
        annotations:
          summary: A pod holds up a node's drain ({{ $labels.reason }}). drainoctl status and the pod's events name it.
      - alert: DrainoDrainIncomplete
        expr: sum by (job, tenant) (draino_nodes{job="draino", state="incomplete"}) > 0
        for: 15m
        labels: {severity: warning, namespace: '{{ or $labels.tenant "kube-system" }}'}
        annotations:
          summary: A node of {{ or $labels.tenant "the platform" }} still holds pods that may not be evicted.
      - alert: DrainoFaultOverridden
        expr: sum by (job, tenant) (draino_overridden_faults{job="draino"}) > 0
        for: 15m
        labels: {severity: warning, namespace: '{{ or $labels.tenant "kube-system" }}'}
        annotations:
          summary: Someone uncordoned a node of {{ or $labels.tenant "the platform" }}, and its fault is still there.
      # A scrape that adds a `node` of its own renames the failed one to exported_node.
      - alert: DrainoRollHalted
        expr: max by (job, tenant, policy, node, exported_node, cause, command) (draino_halt_info{job="draino"}) > 0
        for: 5m
        labels: {severity: warning, namespace: '{{ or $labels.tenant "kube-system" }}'}
        annotations:
          summary: >-
            Planned work of {{ or $labels.tenant "the platform" }} is halted by node
            {{ or $labels.exported_node $labels.node }} ({{ $labels.cause }}). To go on, run: {{ $labels.command }}
      - alert: DrainoRollLate
        expr: sum by (job, tenant) (draino_late_rolls{job="draino"}) > 0
        labels: {severity: warning, namespace: '{{ or $labels.tenant "kube-system" }}'}
        annotations:
          summary: >-
            Planned work of {{ or $labels.tenant "the platform" }} would end after its finishBy.
            drainoctl plan says what sets its pace.
      - alert: DrainoRollAwaitsRelease
        expr: sum by (job, tenant) (draino_node_steps{job="draino", step="awaitingRelease"}) > 0
        for: 4h
        labels: {severity: warning, namespace: '{{ or $labels.tenant "kube-system" }}'}
        annotations:
          summary: Planned work of {{ or $labels.tenant "the platform" }} waits for drainoctl release.
      - alert: DrainoNodesHeld
        expr: >-
          sum by (job, tenant, reason) (draino_held_nodes{job="draino",
          reason=~".*-cordons|capacity|write-failed|action-refused|outdated-replacement|no-alertmanager|damaged-.*"}) > 0
        for: 1h
        labels: {severity: warning, namespace: '{{ or $labels.tenant "kube-system" }}'}
        annotations:
          summary: Nodes of {{ or $labels.tenant "the platform" }} are held back by {{ $labels.reason }}.
      - alert: DrainoRepairFailed
        expr: sum by (job, tenant) (draino_node_steps{job="draino", step="failed"}) > 0
        labels: {severity: warning, namespace: '{{ or $labels.tenant "kube-system" }}'}
        annotations:
          summary: No action has repaired a node of {{ or $labels.tenant "the platform" }}. It waits for drainoctl release.
      - alert: DrainoNodeQuarantined
        expr: sum by (job, tenant) (draino_node_steps{job="draino", step="quarantined"}) > 0
        labels: {severity: warning, namespace: '{{ or $labels.tenant "kube-system" }}'}
        annotations:
          summary: A node of {{ or $labels.tenant "the platform" }} fails too often. It waits for drainoctl release.
      - alert: DrainoConfigRejected
        expr: min by (job, tenant) (draino_config_accepted{job="draino"}) == 0
        for: 15m
        labels: {severity: warning, namespace: '{{ or $labels.tenant "kube-system" }}'}
        annotations:
          summary: The policy of {{ $labels.tenant }} is rejected. Its ConfigMap's draino/status has the errors.
      - alert: DrainoWebhookFailing
        expr: >-
          sum by (job) (rate(draino_webhook_failures_total{job="draino"}[10m])
          or rate(draino_webhook_messages_total{job="draino", result="dropped"}[10m])) > 0
        for: 15m
        labels: {severity: warning, namespace: kube-system}
        annotations:
          summary: draino's webhook does not take its messages. The log names the cause.
      - alert: DrainoPaused
        expr: max by (job) (draino_paused{job="draino"}) == 1
        for: 4h
        labels: {severity: info, namespace: kube-system}
        annotations:
          summary: draino is still paused for everyone.
