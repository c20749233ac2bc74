- id: drainoctl-validate
  name: drainoctl validate
  description: Checks draino policies with the service's own parser. Needs drainoctl on PATH.
  entry: drainoctl validate
  language: system
  files: (^|/)draino-config[^/]*\.(ya?ml|json)$
  require_serial: true
