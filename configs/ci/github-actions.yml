# For a tenant's repository, as .github/workflows/draino.yml.
# Put the name of your admin's draino image below. It holds drainoctl with its libraries, so the runner installs nothing.
# A private registry needs a `docker login` step first.
name: draino policies
on: [pull_request]
permissions:
  contents: read
jobs:
  validate:
    runs-on: ubuntu-latest
    env:
      IMAGE: registry.example.com/draino:VERSION
    steps:
      - uses: actions/checkout@v4
      - name: Check the policies
        run: >-
          docker run --rm --network=none --user="$(id -u)" --volume="$PWD:/repository:ro" --workdir=/repository
          --entrypoint=/usr/bin/drainoctl "$IMAGE" validate --strict .
