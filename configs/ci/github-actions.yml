# For a tenant's repository, as .github/workflows/draino.yml.
# Set the variable DRAINO_DEB_URL to where your admin keeps the .deb, built on the release that `container` names.
name: draino policies
on: [pull_request]
permissions:
  contents: read
jobs:
  validate:
    runs-on: ubuntu-latest
    container: debian:12-slim
    env:
      DRAINO_DEB_URL: ${{ vars.DRAINO_DEB_URL }}
    steps:
      - name: Install drainoctl
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates curl
          curl --fail --location --output /tmp/draino.deb "$DRAINO_DEB_URL"
          apt-get install --yes --no-install-recommends /tmp/draino.deb
      - uses: actions/checkout@v4
      - name: Check the policies
        run: drainoctl validate --strict .
