# Copy to .github/workflows/pact.yml, and make `gate` a required check.
name: Pact
on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      # Replace ./ with OWNER/REPOSITORY@COMMIT of Pact.
      - uses: ./
        with:
          skip-authors: dependabot[bot], renovate[bot]
