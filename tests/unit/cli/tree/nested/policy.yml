nodeSelector: pool=a
conditions: [KernelDeadlock]
