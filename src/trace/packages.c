/* The names here are the libraries' sonames, namespaces, header folders and import names. */
#include "packages.h"

#include <ctype.h>

/* Each table ends with a row of zeros, which stands for "none of these". */
struct origin {
    const char *pattern, *package;
    enum module_role role;
};

/* By the start of a module's file name. */
static const struct origin modules[] = {
    {"libgpugap", "gpugap", MODULE_HIDDEN},
    {"libcupti", "cuda", MODULE_HIDDEN},
    {"libcuda.so", "cuda", MODULE_HIDDEN},
    {"libnvidia-", "cuda", MODULE_HIDDEN},
    {"libToolsInjection", "nsys", MODULE_HIDDEN},
    {"linux-vdso", "system", MODULE_PLUMBING},
    {"libcudart", "cuda", MODULE_PLUMBING},
    {"libc.so", "system", MODULE_PLUMBING},
    {"libc-", "system", MODULE_PLUMBING},
    {"libm.so", "system", MODULE_PLUMBING},
    {"libpthread", "system", MODULE_PLUMBING},
    {"ld-linux", "system", MODULE_PLUMBING},
    {"libstdc++", "system", MODULE_PLUMBING},
    {"libgcc_s", "system", MODULE_PLUMBING},
    {"libffi", "system", MODULE_PLUMBING},
    {"libasan", "system", MODULE_PLUMBING},
    {"libgomp", "system", MODULE_INTERNAL},
    {"libcublas", "cublas", MODULE_INTERNAL},
    {"libcudnn", "cudnn", MODULE_INTERNAL},
    {"libcufft", "cufft", MODULE_INTERNAL},
    {"libcusolver", "cusolver", MODULE_INTERNAL},
    {"libcusparse", "cusparse", MODULE_INTERNAL},
    {"libcurand", "curand", MODULE_INTERNAL},
    {"libcutensor", "cutensor", MODULE_INTERNAL},
    {"libnccl", "nccl", MODULE_INTERNAL},
    {"libnvrtc", "nvrtc", MODULE_INTERNAL},
    {"libnvinfer", "tensorrt", MODULE_INTERNAL},
    {"libnvshmem", "nvshmem", MODULE_INTERNAL},
    {"libnpp", "npp", MODULE_INTERNAL},
    {"libtorch", "torch", MODULE_INTERNAL},
    {"libc10", "torch", MODULE_INTERNAL},
    {"libtensorflow", "tensorflow", MODULE_INTERNAL},
    {"libpython", "python", MODULE_INTERNAL},
    {"python3", "python", MODULE_INTERNAL},
    {0},
};

/* By the start of a function's name. Templates and static libraries lie in the user's modules. */
static const struct origin namespaces[] = {
    {"thrust::", "thrust"},
    {"cub::", "cub"},
    {"cuda::", "cuda"},
    {"cudart::", "cuda"},
    {"__cuda", "cuda"},
    {"libcudart_static", "cuda"},
    {"std::", "system"},
    {"__gnu_cxx::", "system"},
    {"_start", "system"},
    {"at::", "torch"},
    {"c10::", "torch"},
    {"torch::", "torch"},
    {"cutlass::", "cutlass"},
    {"Kokkos::", "kokkos"},
    {"rmm::", "rmm"},
    {"__device_stub", "generated"},
    {"__wrapper__device", "generated"},
    {0},
};

/* By any part of a header's path. */
static const struct origin headers[] = {
    {"/thrust/", "thrust"},       {"/cub/", "cub"},         {"/cccl/", "cuda"},
    {"/include/cuda/", "cuda"},   {"/crt/", "cuda"},        {"cuda_runtime", "cuda"},
    {"/c++/", "system"},          {"/ATen/", "torch"},      {"/c10/", "torch"},
    {"/torch/include/", "torch"}, {".stub.c", "generated"}, {0},
};

/* "cudaMalloc", "cuMemAlloc_v2", "cublasCreate": a capital follows, unlike in "cube_sum". */
static const struct origin entry_points[] = {
    {"cuda", "cuda"},         {"cu", "cuda"},
    {"cublas", "cublas"},     {"cudnn", "cudnn"},
    {"cufft", "cufft"},       {"cusolver", "cusolver"},
    {"cusparse", "cusparse"}, {"curand", "curand"},
    {"nccl", "nccl"},         {0},
};

static const char *const frameworks[] = {
    "torch/",         "jax/",    "jaxlib/", "jax_cuda",    "jax_plugins/", "cupy/",   "cupyx/",
    "cupy_backends/", "triton/", "numba/",  "numba_cuda/", "cuda/",        "nvidia/", "numpy/",
    "tensorflow/",    "nvtx/",   NULL};

static const char *const generated_folders[] = {"/torchinductor_", "/.triton/", NULL};

/*
 * PyTorch's profiler strips the search path from file names, so there an installed package can be
 * told only by its name. Each word stands between spaces.
 */
static const char *const standard_launchers[] = {
    "threading.py",     "contextlib.py", "runpy.py", "functools.py",
    "multiprocessing/", "concurrent/",   "asyncio/", NULL};
static const char standard_modules[] =
    " _weakrefset abc argparse ast bdb cProfile codecs collections copy copyreg ctypes dataclasses"
    " datetime enum genericpath gzip http importlib inspect json linecache logging os pathlib pdb"
    " pickle posixpath queue random re selectors shutil socket socketserver ssl subprocess tarfile"
    " tempfile traceback typing unittest urllib warnings weakref zipfile ";
static const char known_packages[] =
    " IPython PIL _pytest absl accelerate aiter albumentations apex bitsandbytes click"
    " colossalai composer cv2 deepspeed detectron2 dgl diffusers einops fairscale fairseq"
    " fastai fbgemm_gpu fire flash_attn flashinfer flax huggingface_hub hydra ignite ipykernel"
    " keras kornia lightning lightning_fabric lightning_utilities megatron mmcv mmdet mmengine"
    " monai nemo optax pandas peft pluggy pytorch_lightning ray safetensors scipy sglang"
    " sentence_transformers sklearn tensorrt_llm timm tokenizers torch_geometric torchao"
    " torchaudio torchdata torchmetrics torchrec torchtune torchvision tqdm transformer_engine"
    " transformers trl typer ultralytics vllm wandb xformers xfuser ";

static const struct origin *origin_by_start(const struct origin *origin, const char *text)
{
    while (origin->pattern && !starts_with(text, origin->pattern))
        origin++;
    return origin;
}

/* What follows "site-packages/" or "dist-packages/", or NULL. */
static const char *installed_path(const char *path)
{
    static const char *const folders[] = {"site-packages/", "dist-packages/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (strstr(path, folders[i]))
            return strstr(path, folders[i]) + strlen(folders[i]);
    return NULL;
}

enum module_role module_role(const char *path)
{
    enum module_role role = origin_by_start(modules, base_name(path))->role;
    return !role && installed_path(path) && is_internal_python(path) ? MODULE_INTERNAL : role;
}

bool is_interpreter(const char *module)
{
    const char *name = base_name(module);
    return starts_with(name, "libpython") || starts_with(name, "python3") ||
           strcmp(name, "python") == 0;
}

static bool is_source(const char *file)
{
    return ends_with(file, ".cu") || ends_with(file, ".cpp") || ends_with(file, ".cc") ||
           ends_with(file, ".cxx") || (ends_with(file, ".c") && !strstr(file, ".stub.c"));
}

static const char *internal_package(const char *function, const char *file)
{
    const struct origin *origin = origin_by_start(namespaces, function);
    /* A source file is the user's wherever it lies, and whatever its functions are called. */
    if (origin->package || is_source(file))
        return origin->package;
    for (origin = headers; origin->pattern; origin++)
        if (strstr(file, origin->pattern))
            return origin->package;
    for (origin = entry_points; origin->pattern && !file[0]; origin++)
        if (starts_with(function, origin->pattern) &&
            isupper((unsigned char)function[strlen(origin->pattern)]))
            return origin->package;
    return NULL;
}

bool is_internal_function(const char *function, const char *file)
{
    return internal_package(function, file) != NULL;
}

static bool is_typed_in(const char *file)
{
    return strcmp(file, "<string>") == 0 || strcmp(file, "<stdin>") == 0 ||
           starts_with(file, "<ipython");
}

static bool is_standard_path(const char *file)
{
    return starts_with_any(file, standard_launchers) || strstr(file, "/lib/python3") ||
           strstr(file, "/lib64/python3");
}

bool is_internal_python(const char *file)
{
    if (installed_path(file))
        return starts_with_any(installed_path(file), frameworks);
    if (file[0] == '<')
        return !is_typed_in(file);
    return starts_with_any(file, frameworks) || contains_any(file, generated_folders) ||
           is_standard_path(file);
}

bool is_internal_package(const char *package)
{
    static const char *const others[] = {"thrust", "cub", "cutlass", "kokkos", "rmm", "generated"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strcmp(package, others[i]) == 0)
            return true;
    for (const struct origin *origin = modules; origin->pattern; origin++)
        if (strcmp(package, origin->package) == 0)
            return true;
    OWNED char *folder = format_string("%s/", package);
    return starts_with_any(folder, frameworks);
}

/* The first folder of a path, or its file's name up to the first dot. */
static void add_first_name(struct text *out, const char *path)
{
    text_append(out, path, strcspn(path, "/."));
}

static bool starts_with_word(const char *path, const char *words)
{
    OWNED char *word = format_string(" %.*s ", (int)strcspn(path, "/."), path);
    return strstr(words, word) != NULL;
}

/* Inductor names a module "c" and a hash of 51 characters, wherever its cache lies. */
static bool has_generated_name(const char *file)
{
    static const char *const temporaries[] = {"torch_geometric.", "__autograph_generated_file",
                                              NULL};
    const char *name = base_name(file);
    if (starts_with_any(name, temporaries))
        return true;
    return name[0] == 'c' && strspn(name, "abcdefghijklmnopqrstuvwxyz234567") == 52;
}

/* Whether the path lies in a folder, such as "/lib/", of a place where software is installed. */
static bool is_in_prefix(const char *path, const char *folder)
{
    static const char *const roots[] = {"/usr/",      "/lib",      "/opt/conda/", "/opt/nvidia/",
                                        "/opt/hpcx/", "/opt/rocm", "/opt/ros/",   NULL};
    static const char *const parts[] = {"conda3/",  "miniforge3/", "/envs/", "env/",
                                        "/.local/", "/opt/spack/", NULL};
    const char *found = strstr(path, folder);
    if (!found || starts_with(path, "/usr/src/"))
        return false;
    OWNED char *prefix = format_string("%.*s", (int)(found + 1 - path), path);
    return starts_with_any(path, roots) || contains_any(prefix, parts);
}

static void add_python_package(struct text *out, const char *function, const char *file)
{
    /* exec() names its code "<string>" too, as for each dataclass's __init__. */
    bool executed = strcmp(file, "<string>") == 0 && strcmp(function, "<module>") != 0;
    bool entry_script = is_in_prefix(file, "/bin/") && !strchr(base_name(file), '.');
    if (installed_path(file))
        add_first_name(out, installed_path(file));
    else if (starts_with(file, "<frozen") || is_standard_path(file) ||
             starts_with_word(file, standard_modules))
        text_add(out, "python");
    else if (executed || entry_script || has_generated_name(file) ||
             contains_any(file, generated_folders) || (file[0] == '<' && !is_typed_in(file)))
        text_add(out, "generated");
    else if (strstr(file, "/transformers_modules/"))
        text_add(out, "transformers_modules");
    else if (starts_with_any(file, frameworks) ||
             (strchr(file, '/') && starts_with_word(file, known_packages)))
        add_first_name(out, file);
}

static void add_native_package(struct text *out, const char *function, const char *file,
                               const char *module)
{
    const char *known = origin_by_start(modules, base_name(module))->package;
    if (!known && !installed_path(module))
        known = internal_package(function, file);
    if (known)
        text_add(out, known);
    else if (installed_path(module) || installed_path(file))
        add_first_name(out, installed_path(module) ? installed_path(module) : installed_path(file));
    else if (is_interpreter(module) || is_standard_path(module))
        text_add(out, "python");
    else if (starts_with(base_name(module), "lib") &&
             (is_in_prefix(module, "/lib/") || is_in_prefix(module, "/lib64/")))
        add_first_name(out, base_name(module) + strlen("lib"));
    else if (!is_source(file) && is_in_prefix(file, "/include/"))
        text_add(out, "system");
}

void frame_package(struct text *out, const char *function, const char *file, const char *module)
{
    if (module[0])
        add_native_package(out, function, file, module);
    else if (file[0])
        add_python_package(out, function, file);
    else if (function[0])
        text_add(out, "torch"); /* only PyTorch's traces have operators for frames */
}
