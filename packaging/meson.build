install_data('gpugap.bash', rename: 'gpugap', install_dir: share_dir / 'bash-completion/completions')
install_data('_gpugap', install_dir: share_dir / 'zsh/site-functions')

# The pages are made by running the program, which a cross build cannot.
if meson.can_run_host_binaries()
  foreach verb : ['', 'run', 'record', 'watch', 'capture', 'report', 'gaps', 'demo', 'diff',
                  'check', 'crosscheck', 'export', 'doctor']
    custom_target(output: (verb == '' ? 'gpugap' : 'gpugap-' + verb) + '.1', capture: true,
                  command: [shell, files('../scripts/manual-page.sh'), gpugap, verb],
                  env: {'ASAN_OPTIONS': 'detect_leaks=0'}, install: true, install_dir: man_dir / 'man1')
  endforeach
endif
