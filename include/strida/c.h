#ifndef STRIDA_C_H
#define STRIDA_C_H

/* Every operator, forward and backward, for C99 and whatever can call it. Link strida::c.
 * docs/records.md names each operator's inputs, options and results. */

#include <dlpack/dlpack.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C. */

typedef enum {
  STRIDA_OK = 0,
  STRIDA_BAD_ARGUMENT = 1, /* nothing has been written, unless a GPU found the fault */
  STRIDA_OUT_OF_MEMORY = 2,
  STRIDA_INTERNAL_ERROR = 3
} strida_status;

/* What this thread's last failure was. It lasts until the thread's next one. */
const char* strida_message(void);

/* Threads or a stream, and scratch memory. Use one from one thread at a time. */
typedef struct strida_executor strida_executor;

/* The results of an operator such as window_map. Any number of threads may read one. */
typedef struct strida_map strida_map;

/* What an argument's `value` points to. */
typedef enum {
  STRIDA_TENSOR = 0,      /* a DLTensor, which is only read */
  STRIDA_INTEGERS = 1,    /* `count` of int64_t; a flag is 0 or 1 */
  STRIDA_REALS = 2,       /* `count` of double */
  STRIDA_TEXT = 3,        /* a choice's name, ending in a zero */
  STRIDA_MAP = 4,         /* a strida_map, which gives every input that it has; it needs no name */
  STRIDA_INVERSE_MAP = 5, /* the same, from its outputs back to its inputs */
  STRIDA_OUT = 6,         /* a DLTensor to fill, of the right type and shape, on any strides */
  STRIDA_NEW_OUT = 7      /* a DLManagedTensor*, set to a row-major tensor that you delete */
} strida_kind;

typedef struct {
  const char* name;
  int kind; /* a strida_kind */
  const void* value;
  size_t count;
} strida_argument;

/* With 0 threads, it has as many as OpenMP would use. It takes host, pinned and managed memory. */
strida_status strida_make_cpu_executor(int threads, strida_executor** executor);

/* Its calls queue work on `stream`, a cudaStream_t of that device, which stays yours and may be
 * null. With a device of -1, it has the current one. It takes that device's memory, and managed and
 * pinned memory. A library that was built without CUDA refuses. */
strida_status strida_make_cuda_executor(int device, void* stream, strida_executor** executor);

/* Waits for the executor's work, and reports the first bad value that a GPU has met since the last
 * wait. */
strida_status strida_synchronize(strida_executor* executor);

/* The arguments are the operator's inputs and options, and the results that are wanted, in any
 * order. A result whose length depends on the data must be STRIDA_NEW_OUT. */
strida_status strida_forward(strida_executor* executor, const char* name,
                             const strida_argument* arguments, size_t count);

/* The arguments are the inputs and options, the result's gradient as the tensor "d_out", and for
 * each gradient that is wanted, an output with its input's name. It is overwritten. */
strida_status strida_backward(strida_executor* executor, const char* name,
                              const strida_argument* arguments, size_t count);

/* As strida_forward, with all the results kept in a new map. */
strida_status strida_make_map(strida_executor* executor, const char* name,
                              const strida_argument* arguments, size_t count, strida_map** map);

/* Describes one of a map's results, such as "output_sites", to be read while the map lives. */
strida_status strida_map_result(const strida_map* map, const char* name, DLTensor* result);

/* Both accept null. */
void strida_free_executor(strida_executor* executor);
void strida_free_map(strida_map* map);

/* NOLINTEND(modernize-*, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
