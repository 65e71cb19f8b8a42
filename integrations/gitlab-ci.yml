# Include this file, and set these variables:
#   PACT_REPOSITORY, PACT_REVISION   the git URL and commit of Pact to build
#   PACT_GATE_OPTIONS                optional, such as --rerun
#   PACT_AUTHORS, PACT_LABELS        optional patterns, such as /^(name|other)$/ and /(^|,)agents(,|$)/
#   PACT_SKIP_AUTHORS                an optional pattern
pact-gate:
  image: rust:1.95
  variables:
    GIT_DEPTH: '0'
  rules:
    - if: $CI_PIPELINE_SOURCE != "merge_request_event"
      when: never
    - if: $PACT_SKIP_AUTHORS && $GITLAB_USER_LOGIN =~ $PACT_SKIP_AUTHORS
      when: never
    - if: $PACT_AUTHORS && $GITLAB_USER_LOGIN =~ $PACT_AUTHORS
    - if: $PACT_LABELS && $CI_MERGE_REQUEST_LABELS =~ $PACT_LABELS
    - if: $PACT_AUTHORS || $PACT_LABELS
      when: never
    - when: on_success
  script:
    # From outside the checkout, so that the change's toolchain file and cargo settings play no part.
    - (cd / && cargo install --locked --git "${PACT_REPOSITORY:?}" --rev "${PACT_REVISION:?}" --bin pact llm-pact)
    - git fetch origin "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - pact gate --base FETCH_HEAD $PACT_GATE_OPTIONS
