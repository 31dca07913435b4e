/*
 * Which GPU each stream of an nsys export ran on. Its events name a device as their own process
 * numbers it, which CUDA_VISIBLE_DEVICES changes, while its table of GPUs numbers them another way.
 */
#ifndef GPUGAP_IMPORT_NSYS_DEVICES_H
#define GPUGAP_IMPORT_NSYS_DEVICES_H

#include "src/trace/scan.h"
#include "src/trace/trace.h"

/*
 * Replaces the devices that the events added. A device keeps its CUDA number, unless the processes
 * disagree on those; then all take nsys's numbers.
 */
MUST_CHECK struct error *nsys_read_devices(struct database *database, struct trace *trace);

#endif
