/* Which CUPTI suits a driver, for the collector's search and for the remedies that name it. */
#ifndef GPUGAP_CUPTI_PACKAGE_H
#define GPUGAP_CUPTI_PACKAGE_H

/* CUPTI refuses a driver of an older major version. `driver` is as 12040, or 0 if there is none. */
static inline int cupti_newest_major(int driver)
{
    return driver > 0 && driver < 13000 ? 12 : 13;
}

/* What to do for a CUPTI that the driver takes. PyPI's names lost their suffix with CUDA 13. */
static inline const char *cupti_remedy(int driver)
{
    if (driver > 0 && driver < 12000)
        return "upgrade the driver to one for CUDA 12 or later";
    return cupti_newest_major(driver) == 12
               ? "install the CUDA 12 toolkit, or 'pip install nvidia-cuda-cupti-cu12' and set "
                 "GPUGAP_CUPTI to its libcupti.so.12"
               : "install the CUDA 13 toolkit, or 'pip install nvidia-cuda-cupti' and set "
                 "GPUGAP_CUPTI to its libcupti.so.13";
}

#endif
