// Solves Poisson's equation on a square by conjugate gradients, with cuSPARSE and cuBLAS.
#include <cmath>
#include <cstdio>
#include <vector>

#include <cublas_v2.h>
#include <cusparse.h>

#include "stopwatch.h"

template <typename T> static T *upload(const std::vector<T> &values)
{
    T *copy;
    cudaMalloc(&copy, values.size() * sizeof(T));
    cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}

static cusparseSpMatDescr_t laplacian(int side)
{
    std::vector<int> starts = {0}, columns;
    std::vector<double> values;
    for (int row = 0; row < side * side; row++) {
        for (int column : {row - side, row - 1, row, row + 1, row + side})
            if (column >= 0 && column < side * side &&
                (column / side == row / side || column % side == row % side)) {
                columns.push_back(column);
                values.push_back(column == row ? 4 : -1);
            }
        starts.push_back(static_cast<int>(columns.size()));
    }
    cusparseSpMatDescr_t matrix;
    cusparseCreateCsr(&matrix, side * side, side * side, columns.size(), upload(starts),
                      upload(columns), upload(values), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                      CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
    return matrix;
}

int main()
{
    Stopwatch watch;
    const int side = 640, n = side * side;
    const double one = 1, zero = 0;
    cublasHandle_t blas;
    cusparseHandle_t sparse;
    cublasCreate(&blas);
    cusparseCreate(&sparse);

    cusparseSpMatDescr_t a = laplacian(side);
    std::vector<double> zeros(n), ones(n, 1);
    double *x = upload(zeros), *r = upload(ones), *p = upload(ones), *ap = upload(zeros);
    cusparseDnVecDescr_t p_vector, ap_vector;
    cusparseCreateDnVec(&p_vector, n, p, CUDA_R_64F);
    cusparseCreateDnVec(&ap_vector, n, ap, CUDA_R_64F);
    size_t bytes;
    void *buffer;
    cusparseSpMV_bufferSize(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a, p_vector, &zero,
                            ap_vector, CUDA_R_64F, CUSPARSE_SPMV_CSR_ALG2, &bytes);
    cudaMalloc(&buffer, bytes);

    double rho = n;
    for (int iteration = 0; iteration < 1000; iteration++) {
        cusparseSpMV(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a, p_vector, &zero, ap_vector,
                     CUDA_R_64F, CUSPARSE_SPMV_CSR_ALG2, buffer);
        double curvature, next_rho;
        cublasDdot(blas, n, p, 1, ap, 1, &curvature);
        double alpha = rho / curvature, minus_alpha = -alpha;
        cublasDaxpy(blas, n, &alpha, p, 1, x, 1);
        cublasDaxpy(blas, n, &minus_alpha, ap, 1, r, 1);
        cublasDdot(blas, n, r, 1, r, 1, &next_rho);
        double beta = next_rho / rho;
        cublasDscal(blas, n, &beta, p, 1);
        cublasDaxpy(blas, n, &one, r, 1, p, 1);
        rho = next_rho;
        watch.step();
    }
    double middle;
    cudaMemcpy(&middle, x + n / 2 + side / 2, sizeof middle, cudaMemcpyDeviceToHost);
    watch.stop();
    std::printf("middle %.6f\n", middle);
    return !std::isfinite(middle);
}
