# .gitlab-ci.yml: records on a GPU runner, and checks on one without.
default:
  before_script:
    - python3 -m pip install --target .gpugap "$GPUGAP_WHEEL_URL"
    - export PATH="$PWD/.gpugap/bin:$PATH"

record:
  tags: [gpu]
  script:
    - make app # with -g, for line numbers
    - gpugap record -o run.gpugap -- ./app
  artifacts:
    paths: [run.gpugap]

check:
  needs: [record]
  image: python:3.12
  script:
    - gpugap report run.gpugap -o report.html
    - gpugap check run.gpugap --baseline ci/baseline.json -o gpugap.xml || true
    - gpugap check run.gpugap --baseline ci/baseline.json
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: gpugap.xml
