# Only pip knows which Python is to have the package.
if wheel
  import('python').find_installation().install_sources(
    'gpugap/__init__.py', 'gpugap/_block.py', 'gpugap/_magic.py', 'gpugap/_program.py',
    'gpugap/_pytest_gate.py', 'gpugap/_pytest_summary.py', 'gpugap/_run.py', 'gpugap/_scratch.py',
    'gpugap/_sources.py', 'gpugap/py.typed', 'gpugap/pytest_plugin.py',
    subdir: 'gpugap', pure: true)
endif
