project('gpugap', 'c', version: '0.1.0', license: 'MIT', meson_version: '>= 1.0',
        default_options: ['c_std=c11', 'warning_level=3', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64',
                      '-DGPUGAP_VERSION="@0@"'.format(meson.project_version()),
                      cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes',
                                                 '-Wmissing-prototypes', '-Wvla'),
                      language: 'c')
root = include_directories('.')
private_dir = get_option('libexecdir') / 'gpugap'
threads = dependency('threads')
dl = cc.find_library('dl', required: false)
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))

subdir('collectors/cupti')
subdir('workloads')
