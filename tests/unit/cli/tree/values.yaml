image: example
replicaCount: 2
nodeSelector: {}
