conditions: [RebootRequired]
platformPolicy: {planned: true}
defaults:
  afterDrain: [reboot]
  scratchVolumes: [istio-*]
