- id: pact-gate
  name: pact gate
  description: Check that accepted reviews cover every file that is pushed
  entry: pact gate
  args: [--base, origin/HEAD]
  language: rust
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0
