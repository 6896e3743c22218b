/* An example of each name in <strida/c.h>. The reference shows the lines between its markers. */

#undef NDEBUG
#include <assert.h>
#include <stdio.h>
#include <strida/c.h>
#include <string.h>

#include "examples.h"

//! [DLTensor]
/* Describes a row-major array in host memory. */
static DLTensor tensor_of(void* data, DLDataType type, int axes, int64_t* shape) {
  const DLTensor tensor = {data, {kDLCPU, 0}, axes, type, shape, NULL, 0};
  return tensor;
}

static const DLDataType f32 = {kDLFloat, 32, 1}, i32 = {kDLInt, 32, 1}, i64 = {kDLInt, 64, 1};
//! [DLTensor]

static void version(void) {
  //! [strida_version]
  int major = 0, minor = 0, patch = 0;
  sscanf(strida_version(), "%d.%d.%d", &major, &minor, &patch);
  assert(major == STRIDA_VERSION_MAJOR && minor == STRIDA_VERSION_MINOR &&
         patch == STRIDA_VERSION_PATCH);
  //! [strida_version]

  //! [strida_version_number]
  /* The library is at least as new as the header that this program was compiled with. */
  assert(strida_version_number() >= STRIDA_VERSION);
  //! [strida_version_number]
}

static void cpu_executor(void) {
  //! [strida_executor]
  //! [strida_make_cpu_executor]
  //! [strida_free_executor]
  strida_executor* ex = NULL;
  const strida_status status = strida_make_cpu_executor(0, &ex); /* 0: OpenMP's threads */
  assert(status == STRIDA_OK);
  /* Any number of calls go here. */
  strida_free_executor(ex);
  //! [strida_free_executor]
  //! [strida_make_cpu_executor]
  //! [strida_executor]
}

static void any_executor(void) {
  //! [strida_make_cuda_executor]
  //! [strida_synchronize]
  /* Takes the current GPU and its default stream, or else the CPU. */
  strida_executor* ex = NULL;
  strida_status status = strida_make_cuda_executor(-1, NULL, &ex);
  if (status != STRIDA_OK) status = strida_make_cpu_executor(0, &ex);
  assert(status == STRIDA_OK);
  /* Calls go here. On a GPU, their results are ready once this returns. */
  status = strida_synchronize(ex);
  assert(status == STRIDA_OK);
  strida_free_executor(ex);
  //! [strida_synchronize]
  //! [strida_make_cuda_executor]
}

static void failure(strida_executor* ex) {
  //! [strida_status]
  //! [strida_message]
  const strida_argument call[] = {strida_arg_real("iou", 0.5)};
  const strida_status status = strida_forward(ex, "nms", call, 1);
  assert(status == STRIDA_BAD_ARGUMENT);
  assert(strcmp(strida_message(),
                "strida::nms: input or option: expected one of boxes, scores, labels, threshold, "
                "rotated, got iou") == 0);
  //! [strida_message]
  //! [strida_status]
}

static void kinds(void) {
  //! [strida_kind]
  const strida_argument mode = strida_arg_choice("mode", "nearest");
  assert(mode.kind == STRIDA_TEXT && strcmp(mode.value, "nearest") == 0);
  //! [strida_kind]
}

static void sampling(strida_executor* ex) {
  //! [strida_forward]
  //! [strida_argument]
  //! [strida_arg_tensor]
  //! [strida_arg_out]
  /* Samples the centre of an image of 2 by 2 pixels. */
  float pixels[] = {1, 2, 3, 4}, centre[] = {0, 0}, sample = 0;
  const DLTensor image = tensor_of(pixels, f32, 4, (int64_t[]){1, 1, 2, 2});
  const DLTensor grid = tensor_of(centre, f32, 4, (int64_t[]){1, 1, 1, 2});
  const DLTensor out = tensor_of(&sample, f32, 4, (int64_t[]){1, 1, 1, 1});

  const strida_argument call[] = {strida_arg_tensor("input", &image),
                                  strida_arg_tensor("grid", &grid), strida_arg_out("out", &out)};
  const strida_status status = strida_forward(ex, "grid_sample", call, 3);
  assert(status == STRIDA_OK && sample == 2.5F);
  //! [strida_arg_out]
  //! [strida_arg_tensor]
  //! [strida_argument]
  //! [strida_forward]
}

static void gradient(strida_executor* ex) {
  //! [strida_backward]
  /* Finds how a sample changes as its point moves along x and along y. */
  float pixels[] = {1, 2, 3, 4}, centre[] = {0, 0}, one = 1, slopes[2];
  const DLTensor image = tensor_of(pixels, f32, 4, (int64_t[]){1, 1, 2, 2});
  const DLTensor grid = tensor_of(centre, f32, 4, (int64_t[]){1, 1, 1, 2});
  const DLTensor d_out = tensor_of(&one, f32, 4, (int64_t[]){1, 1, 1, 1});
  const DLTensor d_grid = tensor_of(slopes, f32, 4, grid.shape);

  const strida_argument call[] = {
      strida_arg_tensor("input", &image), strida_arg_tensor("grid", &grid),
      strida_arg_tensor("d_out", &d_out), strida_arg_out("grid", &d_grid)};
  const strida_status status = strida_backward(ex, "grid_sample", call, 4);
  assert(status == STRIDA_OK && slopes[0] == 1 && slopes[1] == 2);
  //! [strida_backward]
}

static void resizing(strida_executor* ex) {
  //! [strida_arg_integers]
  //! [strida_arg_choice]
  //! [strida_arg_flag]
  /* Stretches two pixels to three, and keeps those at the ends where they are. */
  float pixels[] = {10, 20}, stretched[3];
  const DLTensor image = tensor_of(pixels, f32, 4, (int64_t[]){1, 1, 1, 2});
  const DLTensor out = tensor_of(stretched, f32, 4, (int64_t[]){1, 1, 1, 3});
  const int64_t size[] = {1, 3};

  const strida_argument call[] = {strida_arg_tensor("input", &image),
                                  strida_arg_integers("size", size, 2),
                                  strida_arg_choice("mode", "bilinear"),
                                  strida_arg_flag("align", 1), strida_arg_out("out", &out)};
  const strida_status status = strida_forward(ex, "resize", call, 5);
  assert(status == STRIDA_OK && stretched[0] == 10 && stretched[1] == 15 && stretched[2] == 20);
  //! [strida_arg_flag]
  //! [strida_arg_choice]
  //! [strida_arg_integers]
}

static void ranking(strida_executor* ex) {
  //! [strida_arg_integer]
  //! [strida_arg_new_out]
  /* Finds where the two best scores are, in a tensor that the library allocates. */
  float numbers[] = {0.2F, 0.9F, 0.1F, 0.7F};
  const DLTensor scores = tensor_of(numbers, f32, 2, (int64_t[]){1, 4});
  DLManagedTensor* best = NULL;

  const strida_argument call[] = {strida_arg_tensor("input", &scores), strida_arg_integer("k", 2),
                                  strida_arg_new_out("indices", &best)};
  const strida_status status = strida_forward(ex, "topk", call, 3);
  assert(status == STRIDA_OK);
  const int64_t* const places = best->dl_tensor.data;
  assert(places[0] == 1 && places[1] == 3);
  best->deleter(best);
  //! [strida_arg_new_out]
  //! [strida_arg_integer]
}

static void suppression(strida_executor* ex) {
  //! [strida_arg_length]
  //! [strida_arg_real]
  /* Box 0 lies on the better box 1, so two of the three survive. */
  float corners[] = {0, 0, 2, 2, 0, 0, 2, 2, 5, 5, 6, 6}, numbers[] = {0.6F, 0.9F, 0.8F};
  int64_t survivors[3], count = 0;
  const DLTensor boxes = tensor_of(corners, f32, 2, (int64_t[]){3, 4});
  const DLTensor scores = tensor_of(numbers, f32, 1, (int64_t[]){3});
  const DLTensor rows = tensor_of(survivors, i64, 1, (int64_t[]){3});

  const strida_argument call[] = {strida_arg_tensor("boxes", &boxes),
                                  strida_arg_tensor("scores", &scores),
                                  strida_arg_real("threshold", 0.5), strida_arg_out("rows", &rows),
                                  strida_arg_length("rows", &count)};
  const strida_status status = strida_forward(ex, "nms", call, 5);
  assert(status == STRIDA_OK && count == 2 && survivors[0] == 1 && survivors[1] == 2);
  //! [strida_arg_real]
  //! [strida_arg_length]
}

static void shapes(strida_executor* ex) {
  //! [strida_result_shape]
  //! [strida_shape]
  //! [strida_arg_reals]
  /* Asks what doubling an image would give. The image needs no pixels for that. */
  const DLTensor image = tensor_of(NULL, f32, 4, (int64_t[]){1, 3, 240, 320});
  const double scales[] = {2, 2};
  const strida_argument call[] = {strida_arg_tensor("input", &image),
                                  strida_arg_reals("scales", scales, 2)};

  strida_shape out;
  const strida_status status = strida_result_shape(ex, "resize", call, 2, "out", &out);
  assert(status == STRIDA_OK && out.dtype.code == kDLFloat && out.dtype.bits == 32);
  assert(out.ndim == 4 && out.shape[2] == 480 && out.shape[3] == 640 && out.varying_axis == -1);
  //! [strida_arg_reals]
  //! [strida_shape]
  //! [strida_result_shape]

  //! [STRIDA_MAX_AXES]
  int64_t extents[STRIDA_MAX_AXES]; /* has room for the shape of any result */
  memcpy(extents, out.shape, sizeof extents);
  assert(extents[1] == 3);
  //! [STRIDA_MAX_AXES]
}

static void sparse_layers(strida_executor* ex) {
  //! [strida_map]
  //! [strida_make_map]
  /* Two sites lie side by side in a grid of (N, D, H, W) = (1, 1, 1, 2). One window covers both. */
  int32_t cells[] = {0, 0, 0, 0, 0, 0, 0, 1};
  const DLTensor sites = tensor_of(cells, i32, 2, (int64_t[]){2, 4});
  const int64_t grid[] = {1, 1, 1, 2}, kernel[] = {1, 1, 2};
  const strida_argument window[] = {strida_arg_tensor("sites", &sites),
                                    strida_arg_integers("grid", grid, 4),
                                    strida_arg_integers("kernel", kernel, 3)};
  strida_map* map = NULL;
  strida_status status = strida_make_map(ex, "window_map", window, 3, &map);
  assert(status == STRIDA_OK);
  //! [strida_make_map]

  //! [strida_map_result]
  DLTensor output_sites;
  status = strida_map_result(map, "output_sites", &output_sites);
  assert(status == STRIDA_OK && output_sites.shape[0] == 1);
  //! [strida_map_result]
  //! [strida_map]

  //! [strida_arg_map]
  /* Convolves the features of the map's two sites into those of its one output. */
  float fine[] = {1, 10}, taps[] = {2, 3}, coarse = 0;
  const DLTensor two_rows = tensor_of(fine, f32, 2, (int64_t[]){2, 1});
  const DLTensor one_row = tensor_of(&coarse, f32, 2, (int64_t[]){1, 1});
  const DLTensor weight = tensor_of(taps, f32, 5, (int64_t[]){1, 1, 1, 2, 1});
  const strida_argument down[] = {strida_arg_map(map), strida_arg_tensor("features", &two_rows),
                                  strida_arg_tensor("weight", &weight),
                                  strida_arg_integers("kernel", kernel, 3),
                                  strida_arg_out("out", &one_row)};
  status = strida_forward(ex, "sparse_conv", down, 5);
  assert(status == STRIDA_OK && coarse == 1 * 2 + 10 * 3);
  //! [strida_arg_map]

  //! [strida_arg_inverse_map]
  //! [strida_free_map]
  /* Goes back from the map's one output to its two sites, and is then done with the map. */
  const strida_argument up[] = {
      strida_arg_inverse_map(map), strida_arg_tensor("features", &one_row),
      strida_arg_tensor("weight", &weight), strida_arg_integers("kernel", kernel, 3),
      strida_arg_out("out", &two_rows)};
  status = strida_forward(ex, "sparse_conv", up, 5);
  assert(status == STRIDA_OK && fine[0] == coarse * 2 && fine[1] == coarse * 3);
  strida_free_map(map);
  //! [strida_free_map]
  //! [strida_arg_inverse_map]
}

static void operators(void) {
  //! [strida_operators]
  const char* const* names = NULL;
  size_t count = 0;
  const strida_status status = strida_operators(&names, &count);
  assert(status == STRIDA_OK);

  int has_nms = 0;
  for (size_t i = 0; i < count; ++i) has_nms |= strcmp(names[i], "nms") == 0;
  assert(has_nms);
  //! [strida_operators]
}

static void parameters(void) {
  //! [strida_operator_parameters]
  //! [strida_parameter]
  //! [strida_form]
  /* grid_sample has two inputs, three options and one result. */
  const strida_parameter* list = NULL;
  size_t count = 0;
  const strida_status status = strida_operator_parameters("grid_sample", &list, &count);
  assert(status == STRIDA_OK && count == 6);

  const strida_parameter *grid = &list[1], *mode = &list[2];
  assert(grid->form == STRIDA_FORM_INPUT && grid->required && grid->has_gradient);
  assert(mode->form == STRIDA_FORM_CHOICE && mode->count == 3);
  assert(strcmp(mode->choices[1], "nearest") == 0);
  assert(strcmp(mode->default_value->value, "bilinear") == 0);
  //! [strida_form]
  //! [strida_parameter]
  //! [strida_operator_parameters]
}

void run_examples(strida_executor* ex) {
  version();
  cpu_executor();
  any_executor();
  failure(ex);
  kinds();
  sampling(ex);
  gradient(ex);
  resizing(ex);
  ranking(ex);
  suppression(ex);
  shapes(ex);
  sparse_layers(ex);
  operators();
  parameters();
}
