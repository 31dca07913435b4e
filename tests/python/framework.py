"""Stands for a framework over the CUPTI double. It is installed as `cupy`, so no line is its."""

import ctypes

driver = ctypes.CDLL("libcuda.so.1")
double = ctypes.CDLL("libcupti.so.13")


def has_started():
    return driver.cuDeviceGetCount(ctypes.byref(ctypes.c_int())) == 0


def start():
    driver.cuInit(0)


def launch(microseconds=20):
    start()
    double.fake_launch(microseconds)


def item():
    double.fake_sync()


def allocate():
    double.fake_call(b"cudaMalloc", None)


def copy(milliseconds):
    double.fake_slow_copy(milliseconds)
