# nvcc is run directly: Meson's own CUDA language cannot find toolkits that came as Python wheels.
nvcc_flags = ['-O2', '-g', '-std=c++17', '-Xcompiler', '-Wall,-Wextra',
              '-Xcompiler', '-ffile-prefix-map=' + meson.project_source_root() + '/=',
              '-Xcompiler', '-ffile-prefix-map=' + meson.project_build_root() + '=.']
# Machine code for each listed architecture, and PTX of the first for any other GPU.
archs = get_option('gpu_archs')
nvcc_flags += ['-gencode', 'arch=compute_@0@,code=compute_@0@'.format(archs[0])]
foreach arch : archs
  nvcc_flags += ['-gencode', 'arch=compute_@0@,code=sm_@0@'.format(arch)]
endforeach

workload_sources = {
  'sort-reduce': files('sort_reduce.cu'),
  'struct-sort': files('struct_sort.cu'),
  'write-coalescing': files('write_coalescing.cu'),
  'kernel-timing': files('kernel_timing.cu'),
  'sort-scaling': files('sort_scaling.cu'),
  'gap-zoo': files('gap_zoo/zoo.cu', 'gap_zoo/memory.cu', 'gap_zoo/waits.cu', 'gap_zoo/copies.cu',
                   'gap_zoo/launches.cu', 'gap_zoo/host.cu', 'gap_zoo/decoys.cu'),
}
# An nvcc that rejects this machine's compiler, or lacks NVTX, must not stop the rest from building.
can_build = nvcc.found() and (get_option('cuda').enabled() or run_command(
  nvcc, '-std=c++17', '-arch=sm_' + archs[-1], '-E', '-x', 'cu', files('workload.cuh'), '-o', '/dev/null',
  check: false).returncode() == 0)
if can_build
  foreach name, sources : workload_sources
    custom_target(name, input: sources, output: name,
                  command: [nvcc, nvcc_flags, '@INPUT@', '-o', '@OUTPUT@', '-ldl', '-lpthread',
                            '-Xlinker', '--compress-debug-sections=zlib'],
                  depend_files: files('workload.cuh', 'caching_allocator.cuh', 'gap_zoo/zoo.cuh'),
                  build_by_default: true, install: true, install_mode: 'rwxr-xr-x',
                  install_dir: private_dir / 'workloads')
  endforeach
elif nvcc.found()
  warning('nvcc does not work here, so the demos will use their recordings; -Dcuda=enabled shows why')
endif

install_subdir('recordings', install_dir: private_dir)
