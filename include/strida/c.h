#ifndef STRIDA_C_H
#define STRIDA_C_H

/** @file
 * Every operator, forward and backward, for C99 and for any language that can call it. Link
 * `strida::c`.
 *
 * A call names an operator and gives it a list of named arguments, which the `strida_arg_`
 * functions make. strida_operator_parameters() tells what each operator takes and gives. */

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>
#include <strida/version.hpp>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C. */

/** @name Failures and the version
 * @{ */

/** How a call ended. After a failure, strida_message() gives its cause. */
typedef enum {
  /** The call succeeded. */
  STRIDA_OK = 0,
  /** An argument was refused. Nothing has been written, unless a GPU found the fault. */
  STRIDA_BAD_ARGUMENT = 1,
  /** The host's memory ran out. Outputs may be partly written. */
  STRIDA_OUT_OF_MEMORY = 2,
  /** The library itself failed. */
  STRIDA_INTERNAL_ERROR = 3,
  /** A result whose length depends on the data did not fit its tensor, which is left as it was.
   * Each strida_arg_length() has been set to the length that its result needs. */
  STRIDA_OUTPUT_TOO_SHORT = 4
} strida_status;

/** Returns the cause of this thread's last failure. The text lasts until the thread's next one. */
const char* strida_message(void);

/** Returns the version of the library that is running, as "major.minor.patch". */
const char* strida_version(void);

/** Returns the version of the library that is running as one number, in which 10203 stands for
 * 1.2.3. `STRIDA_VERSION` is that of the header that the program was compiled with. */
int strida_version_number(void);

/** @}
 * @name Executors
 * @{ */

/** Threads or a stream, and the scratch memory that calls reuse. Use one executor from one thread
 * at a time. */
typedef struct strida_executor strida_executor;

/** Sets `*executor` to a new executor on the CPU, which takes host, pinned and managed memory. With
 * 0 `threads`, it has as many as OpenMP would use. */
strida_status strida_make_cpu_executor(int threads, strida_executor** executor);

/** Sets `*executor` to a new executor on a GPU, which takes that GPU's memory, and managed and
 * pinned memory. A `device` of -1 is the current one. Calls queue their work on `stream`, a
 * `cudaStream_t` of that device, which stays yours and may be null. A library that was built
 * without CUDA refuses. */
strida_status strida_make_cuda_executor(int device, void* stream, strida_executor** executor);

/** Waits for the executor's work, and reports the first bad value that a GPU has met since the last
 * wait. On the CPU there is nothing to wait for. */
strida_status strida_synchronize(strida_executor* executor);

/** Frees an executor and its scratch memory. Maps and tensors that it made stay valid. It accepts
 * null. */
void strida_free_executor(strida_executor* executor);

/** @}
 * @name Arguments
 * An argument borrows its name and whatever else it points to, which must last until the call that
 * takes it has returned.
 * @{ */

/** The results of an operator such as `window_map`, kept together for later calls. Any number of
 * threads may read one. */
typedef struct strida_map strida_map;

/** What a strida_argument holds. */
typedef enum {
  /** `value` points to a `DLTensor`, which is only read. */
  STRIDA_TENSOR = 0,
  /** `value` points to `count` of `int64_t`. A flag is one of them, 0 or 1. */
  STRIDA_INTEGERS = 1,
  /** `value` points to `count` of `double`. */
  STRIDA_REALS = 2,
  /** `value` points to a choice's name, which ends in a zero. */
  STRIDA_TEXT = 3,
  /** `value` points to a strida_map, which gives every input that it has. It needs no name. */
  STRIDA_MAP = 4,
  /** `value` points to a strida_map, which is read from its outputs back to its inputs. */
  STRIDA_INVERSE_MAP = 5,
  /** `value` points to a `DLTensor` to fill. */
  STRIDA_OUT = 6,
  /** `value` points to a `DLManagedTensor*`, which is set to a new tensor. */
  STRIDA_NEW_OUT = 7,
  /** The argument's own last eight bytes hold one `int64_t`. strida_arg_integer() makes it. */
  STRIDA_INTEGER = 8,
  /** The argument's own last eight bytes hold one `double`. strida_arg_real() makes it. */
  STRIDA_REAL = 9,
  /** `value` points to an `int64_t` in host memory, which is set to a result's length. */
  STRIDA_LENGTH = 10
} strida_kind;

/** One named argument of a call. Make it with a `strida_arg_` function, so that the compiler checks
 * the type of what it points to. */
typedef struct {
  const char* name;  /**< The name of an input, an option or a result. */
  int kind;          /**< A #strida_kind. */
  const void* value; /**< What `kind` says that it points to. */
  size_t count;      /**< How many numbers a list has. */
} strida_argument;

/** Makes an input from a tensor, which may have any strides and is only read. */
strida_argument strida_arg_tensor(const char* name, const DLTensor* tensor);

/** Makes an option that is off for 0, and on for any other number. */
strida_argument strida_arg_flag(const char* name, int on);

/** Makes an option that is one integer. The argument holds the number itself. */
strida_argument strida_arg_integer(const char* name, int64_t number);

/** Makes an option that is one real number. The argument holds the number itself. */
strida_argument strida_arg_real(const char* name, double number);

/** Makes an option that is one of several names, such as "bilinear". */
strida_argument strida_arg_choice(const char* name, const char* choice);

/** Makes an option that is a list of `count` integers. A pointer to another type does not
 * compile. */
strida_argument strida_arg_integers(const char* name, const int64_t* numbers, size_t count);

/** Makes an option that is a list of `count` real numbers. A pointer to another type, such as
 * `float`, does not compile. */
strida_argument strida_arg_reals(const char* name, const double* numbers, size_t count);

/** Gives an operator every input that `map` has a result of the same name for, such as the eight
 * lists of `sparse_conv`. */
strida_argument strida_arg_map(const strida_map* map);

/** Gives an operator the inputs of `map` read from its outputs back to its inputs, as an inverse
 * convolution takes them. */
strida_argument strida_arg_inverse_map(const strida_map* map);

/** Asks for a result or a gradient in your own tensor. That must have the result's type and shape,
 * and may have any strides. A result whose length depends on the data also needs a
 * strida_arg_length(). */
strida_argument strida_arg_out(const char* name, const DLTensor* tensor);

/** Asks for a result or a gradient in a new row-major tensor, which `*tensor` is set to if the call
 * succeeds. Free it by calling its `deleter`. */
strida_argument strida_arg_new_out(const char* name, DLManagedTensor** tensor);

/** Asks for the length of a result that has an axis whose length depends on the data, such as the
 * rows that `nms` keeps. A strida_arg_out() of the same name may then have any length along that
 * axis. The result fills the start of it, and the rest is left as it was. If the result does not
 * fit, the call returns #STRIDA_OUTPUT_TOO_SHORT. strida_result_shape() tells how much room is
 * always enough. */
strida_argument strida_arg_length(const char* name, int64_t* length);

/** @cond */
#ifndef __cplusplus
/* A C compiler may only warn when a function gets a pointer to the wrong type, but it must refuse
 * to subtract the two. `...` is the list and its count, as a compound literal has commas. */
#define STRIDA_POINTS_TO(type, ...) \
  (void)sizeof(((char (*)(ptrdiff_t, size_t))0)((const type[1]){0} - __VA_ARGS__))
#define strida_arg_integers(name, ...) \
  (STRIDA_POINTS_TO(int64_t, __VA_ARGS__), strida_arg_integers(name, __VA_ARGS__))
#define strida_arg_reals(name, ...) \
  (STRIDA_POINTS_TO(double, __VA_ARGS__), strida_arg_reals(name, __VA_ARGS__))
#endif
/** @endcond */

/** @}
 * @name Calls
 * @{ */

/** Runs the operator called `name`. The `count` arguments are its inputs, its options and the
 * results that you want, in any order. At least one result must be asked for. An option that is
 * left out takes the default that it has in C++. */
strida_status strida_forward(strida_executor* executor, const char* name,
                             const strida_argument* arguments, size_t count);

/** Finds gradients of the operator called `name`. The `count` arguments are its inputs and options,
 * the gradient of its result as the tensor "d_out", and for each gradient that you want, an output
 * with the name of its input. There must be at least one, and each is overwritten. */
strida_status strida_backward(strida_executor* executor, const char* name,
                              const strida_argument* arguments, size_t count);

/** The most axes that a tensor may have. */
#define STRIDA_MAX_AXES 8

/** The type and the shape of a result, in the terms of a `DLTensor`. */
typedef struct {
  /** The type of its elements. */
  DLDataType dtype;
  /** How many axes it has. */
  int ndim;
  /** The length of each axis. For `varying_axis` it is a length that no data can exceed, or -1 if
   * none is known. */
  int64_t shape[STRIDA_MAX_AXES];
  /** The axis whose length depends on the data, or -1 if there is none. */
  int varying_axis;
} strida_shape;

/** Sets `*shape` to that of the result called `result`, as strida_forward() would give it for these
 * arguments, without running the operator. No input's data or device is looked at, and neither is
 * any output among the arguments. strida_forward() may still refuse inputs that do not agree with
 * each other. A gradient always has the type and the shape of its input. */
strida_status strida_result_shape(strida_executor* executor, const char* name,
                                  const strida_argument* arguments, size_t count,
                                  const char* result, strida_shape* shape);

/** Runs the operator called `name`, and sets `*map` to a new map that keeps all its results. The
 * `count` arguments are its inputs and options alone. */
strida_status strida_make_map(strida_executor* executor, const char* name,
                              const strida_argument* arguments, size_t count, strida_map** map);

/** Sets `*result` to describe one of a map's results, such as "output_sites". It may be read for as
 * long as the map lives. */
strida_status strida_map_result(const strida_map* map, const char* name, DLTensor* result);

/** Frees a map. It accepts null. */
void strida_free_map(strida_map* map);

/** @}
 * @name What the operators are
 * What these functions point to belongs to the library, and lasts while that is loaded.
 * @{ */

/** Sets `*names` to the names of all the operators, in alphabetical order, and `*count` to how many
 * there are. */
strida_status strida_operators(const char* const** names, size_t* count);

/** What a strida_parameter is, and so which function makes its argument. */
typedef enum {
  STRIDA_FORM_INPUT = 0,    /**< An input, for strida_arg_tensor(). */
  STRIDA_FORM_FLAG = 1,     /**< An option for strida_arg_flag(). */
  STRIDA_FORM_CHOICE = 2,   /**< An option for strida_arg_choice(). */
  STRIDA_FORM_INTEGER = 3,  /**< An option for strida_arg_integer(). */
  STRIDA_FORM_REAL = 4,     /**< An option for strida_arg_real(). */
  STRIDA_FORM_INTEGERS = 5, /**< An option for strida_arg_integers(). */
  STRIDA_FORM_REALS = 6,    /**< An option for strida_arg_reals(). */
  STRIDA_FORM_RESULT = 7    /**< A result, for strida_arg_out() or strida_arg_new_out(). */
} strida_form;

/** One input, option or result of an operator. */
typedef struct {
  /** The name that its argument takes. */
  const char* name;
  /** A #strida_form. */
  int form;
  /** 1 for an input or an option that every call must give, and otherwise 0. */
  int required;
  /** 1 for an input whose gradient strida_backward() can find, and otherwise 0. */
  int has_gradient;
  /** How many numbers a list must have, or 0 for any. For a choice, how many `choices` it has. */
  size_t count;
  /** The names that a choice may have. For anything else it is null. */
  const char* const* choices;
  /** An option's default, as an argument of kind #STRIDA_INTEGERS, #STRIDA_REALS or #STRIDA_TEXT.
   * It is null if there is no fixed one. */
  const strida_argument* default_value;
  /** The option that decides this one's default, as a pool's "kernel" does its "stride", or
   * null. */
  const char* default_follows;
} strida_parameter;

/** Sets `*parameters` to the inputs, then the options and then the results of the operator called
 * `name`, and `*count` to how many there are. */
strida_status strida_operator_parameters(const char* name, const strida_parameter** parameters,
                                         size_t* count);

/** @} */

/* NOLINTEND(modernize-*, readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif
