# For `promtool test rules`. A case with no exp_alerts expects none.
rule_files: [../../helm/draino/files/alerts.yaml]
tests:
  - name: a standby alone, and then no replica at all, is no leader
    interval: 1m
    input_series:
      - {series: 'draino_leader{job="draino", instance="a"}', values: 1x10 stale}
      - {series: 'draino_leader{job="draino", instance="b"}', values: 0x20 stale}
    alert_rule_test:
      - {alertname: DrainoNoLeader, eval_time: 14m}
      - alertname: DrainoNoLeader
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: kube-system}
            exp_annotations: {summary: "No replica of draino leads, so no node is drained."}
      - alertname: DrainoNoLeader
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: kube-system}
            exp_annotations: {summary: "No replica of draino leads, so no node is drained."}
  - name: a short gap is not a stale cache
    interval: 1m
    input_series:
      - {series: 'draino_watch_stale_seconds{job="draino", resource="pods"}', values: 0 30 90 0x6 60+60x10}
    alert_rule_test:
      - {alertname: DrainoCacheStale, eval_time: 3m}
      - {alertname: DrainoCacheStale, eval_time: 13m}
      - alertname: DrainoCacheStale
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: draino, resource: pods, severity: warning, namespace: kube-system}
            exp_annotations: {summary: "draino cannot watch pods. Its log names the cause."}
  - name: a budget's refusals are not failures
    interval: 1m
    input_series:
      - {series: 'draino_api_requests_total{job="draino", code="200"}', values: 0+30x60}
      - {series: 'draino_api_requests_total{job="draino", code="429"}', values: 0+30x60}
      - {series: 'draino_api_requests_total{job="draino", code="503"}', values: 0x30 30+30x29}
    alert_rule_test:
      - {alertname: DrainoRequestsFailing, eval_time: 30m}
      - alertname: DrainoRequestsFailing
        eval_time: 55m
        exp_alerts:
          - exp_labels: {job: draino, severity: warning, namespace: kube-system}
            exp_annotations: {summary: "Over a tenth of draino's requests to the API server fail."}
  - name: a tripped zone
    interval: 1m
    input_series:
      - {series: 'draino_tripped_zones{job="draino"}', values: 0x5 1x10}
    alert_rule_test:
      - {alertname: DrainoZoneBreakerTripped, eval_time: 8m}
      - alertname: DrainoZoneBreakerTripped
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: draino, severity: critical, namespace: kube-system}
            exp_annotations: {summary: "Most of a zone is unhealthy, and draino has stopped draining there."}
  - name: retries do not hide a blocked drain, and a long drain is not blocked
    interval: 1m
    input_series:
      - {series: 'draino_nodes{job="draino", tenant="shop", state="blocked"}', values: 1x9 0x9 1x14 0x9}
      - {series: 'draino_nodes{job="draino", tenant="shop", state="draining"}', values: 0x9 1x9 0x24}
      - {series: 'draino_nodes{job="draino", tenant="slow", state="draining"}', values: 1x44}
    alert_rule_test:
      - {alertname: DrainoDrainBlocked, eval_time: 25m}
      - {alertname: DrainoDrainBlocked, eval_time: 36m}
      - alertname: DrainoDrainBlocked
        eval_time: 32m
        exp_alerts:
          - exp_labels: {job: draino, tenant: shop, severity: warning, namespace: shop}
            exp_annotations: {summary: "A drain of shop is blocked. The node's events name the pods."}
  - name: a limit holds nodes, but a window only delays them
    interval: 1m
    input_series:
      - {series: 'draino_held_nodes{job="draino", reason="cluster-cordons"}', values: 2x70}
      - {series: 'draino_held_nodes{job="draino", tenant="shop", reason="window"}', values: 1x70}
    alert_rule_test:
      - {alertname: DrainoNodesHeld, eval_time: 50m}
      - alertname: DrainoNodesHeld
        eval_time: 65m
        exp_alerts:
          - exp_labels: {job: draino, reason: cluster-cordons, severity: warning, namespace: kube-system}
            exp_annotations: {summary: "Nodes of the platform are held back by cluster-cordons."}
  - name: one tenant's bad edit
    interval: 1m
    input_series:
      - {series: 'draino_config_accepted{job="draino", tenant="shop"}', values: 1x4 0x20}
      - {series: 'draino_config_accepted{job="draino", tenant="fine"}', values: 1x25}
    alert_rule_test:
      - {alertname: DrainoConfigRejected, eval_time: 15m}
      - alertname: DrainoConfigRejected
        eval_time: 22m
        exp_alerts:
          - exp_labels: {job: draino, tenant: shop, severity: warning, namespace: shop}
            exp_annotations: {summary: "The policy of shop is rejected. Its ConfigMap's draino/status has the errors."}
  - name: nodes that wait for a person
    interval: 1m
    input_series:
      - {series: 'draino_node_steps{job="draino", tenant="shop", step="repairing"}', values: 1x4 0x5}
      - {series: 'draino_node_steps{job="draino", tenant="shop", step="failed"}', values: 0x4 1x5}
      - {series: 'draino_node_steps{job="draino", step="quarantined"}', values: 1x9}
    alert_rule_test:
      - {alertname: DrainoRepairFailed, eval_time: 3m}
      - alertname: DrainoRepairFailed
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: draino, tenant: shop, severity: warning, namespace: shop}
            exp_annotations: {summary: "No action has repaired a node of shop. It waits for drainoctl release."}
      - alertname: DrainoNodeQuarantined
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: draino, severity: warning, namespace: kube-system}
            exp_annotations: {summary: "A node of the platform fails too often. It waits for drainoctl release."}
  - name: a drained node that nobody releases
    interval: 1m
    input_series:
      - {series: 'draino_node_steps{job="draino", tenant="shop", step="awaitingRelease"}', values: 1x250}
    alert_rule_test:
      - {alertname: DrainoRollAwaitsRelease, eval_time: 3h}
      - alertname: DrainoRollAwaitsRelease
        eval_time: 4h5m
        exp_alerts:
          - exp_labels: {job: draino, tenant: shop, severity: warning, namespace: shop}
            exp_annotations: {summary: "Planned work of shop waits for drainoctl release."}
  - name: a forgotten pause
    interval: 1m
    input_series:
      - {series: 'draino_paused{job="draino"}', values: 1x250}
    alert_rule_test:
      - {alertname: DrainoPaused, eval_time: 3h}
      - alertname: DrainoPaused
        eval_time: 245m
        exp_alerts:
          - exp_labels: {job: draino, severity: info, namespace: kube-system}
            exp_annotations: {summary: "draino is still paused for everyone."}
  - name: a blocking pod's namespace survives either kind of scrape
    interval: 1m
    input_series:
      - {series: 'draino_blocking_pods{job="draino", namespace="shop", reason="budget"}', values: 1x20}
      - {series: 'draino_blocking_pods{job="draino", namespace="ops", exported_namespace="ml", reason="emptydir"}', values: 2x20}
      - {series: 'draino_blocking_pods{job="draino", namespace="brief", reason="budget"}', values: 1x5 stale}
    alert_rule_test:
      - {alertname: DrainoPodBlocksDrain, eval_time: 10m}
      - alertname: DrainoPodBlocksDrain
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: draino, reason: budget, severity: warning, namespace: shop}
            exp_annotations: {summary: "A pod holds up a node's drain (budget). drainoctl status and the pod's events name it."}
          - exp_labels: {job: draino, reason: emptydir, severity: warning, namespace: ml, exported_namespace: ml}
            exp_annotations: {summary: "A pod holds up a node's drain (emptydir). drainoctl status and the pod's events name it."}
  - name: an incomplete drain and an overridden fault
    interval: 1m
    input_series:
      - {series: 'draino_nodes{job="draino", namespace="ops", tenant="shop", state="incomplete"}', values: 1x20}
      - {series: 'draino_overridden_faults{job="draino"}', values: 1x20}
    alert_rule_test:
      - {alertname: DrainoDrainIncomplete, eval_time: 10m}
      - alertname: DrainoDrainIncomplete
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: draino, tenant: shop, severity: warning, namespace: shop}
            exp_annotations: {summary: "A node of shop still holds pods that may not be evicted."}
      - alertname: DrainoFaultOverridden
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: draino, severity: warning, namespace: kube-system}
            exp_annotations: {summary: "Someone uncordoned a node of the platform, and its fault is still there."}
  - name: a halt names its node, its cause and the command that goes on
    interval: 1m
    input_series:
      - series: draino_halt_info{job="draino", tenant="shop", policy="shop/web", node="n1", cause="node-unwell", command="drainoctl roll resume web -n shop"}
        values: 1x20
      - series: draino_halt_info{job="draino", policy="flags", node="scraped", exported_node="n2", cause="no-replacement", command="drainoctl roll resume --platform"}
        values: 1x20
      - {series: 'draino_halt_info{job="draino", tenant="repaired", node="n3"}', values: 1x2 stale}
    alert_rule_test:
      - {alertname: DrainoRollHalted, eval_time: 4m}
      - alertname: DrainoRollHalted
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: draino, tenant: shop, policy: shop/web, node: n1, cause: node-unwell,
                         command: drainoctl roll resume web -n shop, severity: warning, namespace: shop}
            exp_annotations:
              summary: "Planned work of shop is halted by node n1 (node-unwell). To go on, run: drainoctl roll resume web -n shop"
          - exp_labels: {job: draino, policy: flags, node: scraped, exported_node: n2, cause: no-replacement,
                         command: drainoctl roll resume --platform, severity: warning, namespace: kube-system}
            exp_annotations:
              summary: "Planned work of the platform is halted by node n2 (no-replacement). To go on, run: drainoctl roll resume --platform"
  - name: a roll that would miss its date is told at once
    interval: 1m
    input_series:
      - {series: 'draino_late_rolls{job="draino", tenant="shop"}', values: 0 1x5}
    alert_rule_test:
      - {alertname: DrainoRollLate, eval_time: 0m}
      - alertname: DrainoRollLate
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: draino, tenant: shop, severity: warning, namespace: shop}
            exp_annotations:
              summary: Planned work of shop would end after its finishBy. drainoctl plan says what sets its pace.
  - name: a webhook's short outage is no alert
    interval: 1m
    input_series:
      - {series: 'draino_webhook_failures_total{job="draino"}', values: 0 5x29 7+2x30}
    alert_rule_test:
      - {alertname: DrainoWebhookFailing, eval_time: 25m}
      - alertname: DrainoWebhookFailing
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job: draino, severity: warning, namespace: kube-system}
            exp_annotations: {summary: "draino's webhook does not take its messages. The log names the cause."}
