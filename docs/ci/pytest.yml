# .github/workflows/gpu-tests.yml: holds each test to its markers and its baseline.
name: GPU tests
on: pull_request
env:
  GPUGAP_WHEEL_URL: ${{ vars.GPUGAP_WHEEL_URL }}

jobs:
  test:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4
      - name: Install gpugap
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install pytest "$GPUGAP_WHEEL_URL"
          echo "$RUNNER_TEMP/venv/bin" >>"$GITHUB_PATH"
      - run: pip install . # your project, with its framework
      - name: Fail if the runner has lost its GPU, since the tests would only skip
        run: nvidia-smi
      - run: pytest -rs --gpugap-baseline baselines --gpugap-keep traces
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: traces
          path: traces
