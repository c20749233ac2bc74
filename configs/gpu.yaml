# GPU nodes: give jobs time to write a checkpoint, and keep the node out until someone has looked at it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: draino-config
  namespace: ml
data:
  config.yaml: |
    nodeSelector: nvidia.com/gpu.present=true
    conditions:
      - AcceleratedHardwareReady=False,2m  # From the EKS node monitoring agent, for which False is bad.
      - KernelDeadlock
    taints:
      - example.com/gpu-fault:NoSchedule
    protectedPodAnnotations:
      - example.com/checkpointing
    evictEmptyDirPods: true  # Training jobs mount one as /dev/shm.
    maxGracePeriod: 20m
    maxCordoned: 10%
    uncordonAfter: never
