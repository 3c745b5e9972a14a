/* libpoisson: Poisson and diffusion problems on 2D and 3D grids. */
#ifndef POISSON_H
#define POISSON_H

#ifdef __cplusplus
extern "C" {
#endif

/** Whether a call worked. Why a solve stopped is no error: the report says that. */
typedef enum poisson_code {
    POISSON_OK = 0,
    POISSON_ERROR_MACHINE = 1, /**< No such device, out of memory, cannot write. */
    POISSON_ERROR_INPUT = 2    /**< A bad file, value or call. */
} poisson_code;

typedef enum poisson_precision { POISSON_FLOAT64 = 0, POISSON_FLOAT32 = 1 } poisson_precision;

typedef enum poisson_backend { POISSON_CPU = 0, POISSON_CUDA = 1 } poisson_backend;

typedef struct poisson_simulation poisson_simulation;

#ifdef __cplusplus
}
#endif

#endif
