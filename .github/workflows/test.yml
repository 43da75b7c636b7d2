# Runs the tests on the three kinds of machine that users have. docs/testing.md says which tests run where.
name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.backend }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # Every test runs here, except those that need a Mac.
          - { backend: namespaces, runner: ubuntu-24.04, profile: ci }
          - { backend: landlock, runner: ubuntu-24.04, profile: stock-ubuntu }
          - { backend: seatbelt, runner: macos-15, profile: macos }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      NEXTEST_PROFILE: ${{ matrix.profile }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      - uses: taiki-e/install-action@v2
        with:
          tool: cargo-nextest,cargo-deny@0.19.0

      - name: Allow user namespaces
        if: matrix.backend == 'namespaces'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # Tests make their own hosts and disks with `unshare`. hwcode itself stays blocked, as it is for users.
      - name: Allow user namespaces to unshare alone
        if: matrix.backend == 'landlock'
        run: |
          test "$(sysctl -n kernel.apparmor_restrict_unprivileged_userns)" = 1
          sudo apparmor_parser --replace <<'END'
          abi <abi/4.0>,
          profile hwcode-tests-unshare /usr/bin/unshare flags=(unconfined) {
            userns,
          }
          END
      - name: Install jsonschema for the system's Python
        if: matrix.backend == 'seatbelt'
        run: sudo /usr/bin/python3 -m pip install jsonschema

      - name: See that hwcode chooses this back end by itself
        env:
          BACKEND: ${{ matrix.backend }}
        run: |
          cargo build --locked --workspace
          target/debug/hwcode doctor --json >"$RUNNER_TEMP/doctor.json"
          jq --exit-status '.backend == env.BACKEND' "$RUNNER_TEMP/doctor.json"
      - name: List the tests that cannot run here
        if: matrix.profile != 'ci'
        run: |
          echo "### Left out under $NEXTEST_PROFILE" >>"$GITHUB_STEP_SUMMARY"
          cargo nextest list --locked --workspace --ignore-default-filter -E 'not default()' |
            sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"
      - run: scripts/test
