actions:
  - {name: reboot, annotate: {example.com/reboot: "true"}, until: rebooted, timeout: 20m}
