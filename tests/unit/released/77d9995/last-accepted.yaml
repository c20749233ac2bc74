configs:
- &main
  name: main
  nodeLabelExpr: metadata.labels['kubernetes.io/hostname'] matches '^n[0-9]{1,4}$'
  conditions: [KernelDeadlock, "Ready=Unknown,10m"]
  protectedPods: [{nameRegex: ^backup-}]
  maxGracePeriod: 1s
  drainBuffer: 1s
- {<<: *main, name: watch, skipDrain: true, uncordonAfter: 1h}
