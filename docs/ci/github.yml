# .github/workflows/gpu.yml: records on a GPU runner, and checks on one without.
name: GPU idle time
on: pull_request
env:
  GPUGAP_WHEEL_URL: ${{ vars.GPUGAP_WHEEL_URL }}

jobs:
  record:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4
      - name: Install gpugap
        run: |
          python3 -m pip install --target "$RUNNER_TEMP/gpugap" "$GPUGAP_WHEEL_URL"
          echo "$RUNNER_TEMP/gpugap/bin" >>"$GITHUB_PATH"
      - run: make app # with -g, for line numbers
      - run: gpugap record -o run.gpugap -- ./app
      - uses: actions/upload-artifact@v4
        with:
          name: trace
          path: run.gpugap

  check:
    needs: record
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: trace
      - name: Install gpugap
        run: |
          python3 -m pip install --target "$RUNNER_TEMP/gpugap" "$GPUGAP_WHEEL_URL"
          echo "$RUNNER_TEMP/gpugap/bin" >>"$GITHUB_PATH"
      - name: Fail on a new sync or allocation, with a note on its line
        run: gpugap check run.gpugap --baseline ci/baseline.json --format github
      - name: Show the reviewer why
        if: always()
        run: |
          gpugap diff ci/baseline.json run.gpugap --format markdown >>"$GITHUB_STEP_SUMMARY"
          gpugap report run.gpugap -o report.html
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: report.html
