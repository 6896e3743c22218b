#include <stdio.h>
#include <strida/c.h>
#include <string.h>

#include "examples.h"

#define COUNT(list) (sizeof(list) / sizeof((list)[0]))
#define CHECK(condition) check((condition), __LINE__)

static int failures = 0;
static strida_executor* ex = NULL;
static const DLDataType f32 = {kDLFloat, 32, 1}, i32 = {kDLInt, 32, 1}, i64 = {kDLInt, 64, 1};

static void check(int holds, int line) {
  if (!holds) fprintf(stderr, "line %d failed; the last message was: %s\n", line, strida_message());
  failures += !holds;
}

static int refuses(strida_status status, const char* words) {
  return status == STRIDA_BAD_ARGUMENT && strstr(strida_message(), words) != NULL;
}

static DLTensor tensor(void* data, DLDataType type, int rank, int64_t* shape) {
  const DLTensor result = {data, {kDLCPU, 0}, rank, type, shape, NULL, 0};
  return result;
}

static void samples_both_ways_and_refuses_bad_arguments(void) {
  float pixels[] = {1, 2, 3, 4}, point[] = {0, 0}, value = 7, one = 1, d_point[2] = {0, 0};
  int64_t image_shape[] = {1, 1, 2, 2}, grid_shape[] = {1, 1, 1, 2},
          ones[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
  int64_t negative[] = {1, 1, -2, 2}, huge[] = {1, 1, INT64_MAX, INT64_MAX};
  const DLTensor good = tensor(pixels, f32, 4, image_shape),
                 grid = tensor(point, f32, 4, grid_shape);
  DLTensor image = good, out = tensor(&value, f32, 4, ones);
  const strida_argument given[] = {
      {"input", STRIDA_TENSOR, &image, 0},  {"grid", STRIDA_TENSOR, &grid, 0},
      {"mode", STRIDA_TEXT, "bilinear", 0}, {"padding", STRIDA_TEXT, "zeros", 0},
      {"align", STRIDA_INTEGERS, ones, 1},  {"out", STRIDA_OUT, &out, 0}};
  strida_argument call[8];

  const struct {
    DLTensor image;
    const char* words;
  } bad_images[] = {{tensor(NULL, f32, 4, image_shape), "null"},
                    {tensor(pixels, f32, 4, NULL), "input: expected a shape"},
                    {tensor(pixels, i32, 4, image_shape), "got int32"},
                    {tensor(pixels, f32, 3, image_shape), "4 or 5 axes"},
                    {tensor(pixels, f32, -1, image_shape), "0 to 8 axes"},
                    {tensor(pixels, f32, 9, ones), "at most 8 axes"},
                    {tensor(pixels, f32, 4, negative), "negative"},
                    {tensor(pixels, f32, 4, huge), "out of range"},
                    {{pixels, {kDLCUDA, 0}, 4, {kDLFloat, 32, 1}, image_shape, NULL, 0}, "device"},
                    {{pixels, {kDLCPU, 0}, 4, {kDLFloat, 32, 4}, image_shape, NULL, 0}, "lane"},
                    {{pixels, {kDLCPU, 0}, 4, {200, 0, 1}, image_shape, NULL, 0}, "another type"},
                    {{pixels, {kDLCPU, 0}, 4, {kDLFloat, 32, 1}, image_shape, huge, 0}, "strides"},
                    {{pixels, {kDLCPU, 0}, 4, {kDLFloat, 32, 1}, image_shape, NULL, 2}, "address"}};
  for (size_t i = 0; i < COUNT(bad_images); ++i) {
    image = bad_images[i].image;
    CHECK(refuses(strida_forward(ex, "grid_sample", given, 6), bad_images[i].words));
  }
  image = good;
  image.device.device_type = kDLCUDAManaged;
  CHECK(strida_forward(ex, "grid_sample", given, 6) == STRIDA_OK);
  image.device.device_type = kDLCUDAHost;
  CHECK(strida_forward(ex, "grid_sample", given, 6) == STRIDA_OK &&
        strida_synchronize(ex) == STRIDA_OK);
  image = good;
  value = 7;

  const struct {
    size_t place;
    strida_argument argument;
    const char* words;
  } bad_arguments[] = {
      {0, {NULL, STRIDA_TENSOR, &image, 0}, "a name"},
      {0, {"input", STRIDA_TENSOR, NULL, 0}, "input: expected a value"},
      {0, {"input", 99, &image, 0}, "kind 99"},
      {0, {"grid", STRIDA_TENSOR, &image, 0}, "two"},
      {0,
       {"image", STRIDA_TENSOR, &image, 0},
       "expected one of input, grid, mode, padding, align, got image"},
      {2, {"mode", STRIDA_TEXT, "cubic", 0}, "one of bilinear, nearest, bicubic, got \"cubic\""},
      {2, {"mode", STRIDA_TENSOR, &image, 0}, "numbers or text"},
      {4, {"align", STRIDA_INTEGERS, ones, (size_t)-1}, "at most 64"},
      {4, {"align", STRIDA_INTEGERS, NULL, 0}, "one number"},
      {4, strida_arg_real("align", 1), "align: expected integers"},
      {4, strida_arg_integer("align", 2), "align: expected 0 or 1"},
      {5, strida_arg_length("out", ones), "its shape is always (1, 1, 1, 1)"},
      {5, {"out", STRIDA_OUT, &grid, 0}, "float32 (1, 1, 1, 1), got"},
      {5, {"result", STRIDA_OUT, &out, 0}, "expected one of out, got result"}};
  for (size_t i = 0; i < COUNT(bad_arguments); ++i) {
    memcpy(call, given, sizeof given);
    call[bad_arguments[i].place] = bad_arguments[i].argument;
    CHECK(refuses(strida_forward(ex, "grid_sample", call, 6), bad_arguments[i].words));
  }
  CHECK(refuses(strida_forward(NULL, "grid_sample", given, 6), "executor"));
  CHECK(refuses(strida_forward(ex, NULL, given, 6), "name"));
  CHECK(refuses(strida_forward(ex, "sample", given, 6), "expected one of affine_grid, "));
  CHECK(refuses(strida_forward(ex, "sample", given, 6), ", window_map, got sample"));
  CHECK(refuses(strida_forward(ex, "grid_sample", NULL, 6), "arguments"));
  CHECK(refuses(strida_forward(ex, "grid_sample", given, 5),
                "a result to give, one of out, got none"));
  CHECK(refuses(strida_backward(ex, "nms", given, 0), "an operator that has gradients"));
  CHECK(refuses(strida_backward(ex, "grid_sample", given, 5), "d_out"));
  CHECK(value == 7);

  CHECK(strida_forward(ex, "grid_sample", given, 6) == STRIDA_OK && value == 2.5F);

  const DLTensor d_out = tensor(&one, f32, 4, ones), d_grid = tensor(d_point, f32, 4, grid_shape);
  DLManagedTensor* d_image = NULL;
  memcpy(call, given, sizeof given);
  call[5] = (strida_argument){"d_out", STRIDA_TENSOR, &d_out, 0};
  CHECK(refuses(strida_backward(ex, "grid_sample", call, 6), "a gradient to find, one of input"));
  call[6] = strida_arg_out("out", &out);
  CHECK(refuses(strida_backward(ex, "grid_sample", call, 7), "one of input, grid, got out"));
  call[6] = (strida_argument){"grid", STRIDA_OUT, &d_grid, 0};
  call[7] = (strida_argument){"input", STRIDA_NEW_OUT, &d_image, 0};
  CHECK(strida_backward(ex, "grid_sample", call, 8) == STRIDA_OK);
  CHECK(d_point[0] == 0.5F && d_point[1] == 1);
  if (d_image == NULL) return;
  CHECK(((float*)d_image->dl_tensor.data)[3] == 0.25F);
  d_image->deleter(d_image);
}

static void returns_as_many_boxes_as_survive(void) {
  float corners[] = {0, 0, 2, 2, 0, 0, 2, 2, 5, 5, 6, 6}, ranks[] = {1, 2, 3};
  int64_t shape[] = {3, 4}, no = 0;
  const double threshold = 0.5;
  const DLTensor boxes = tensor(corners, f32, 2, shape), scores = tensor(ranks, f32, 1, shape);
  DLManagedTensor* rows = NULL;
  strida_argument call[] = {{"boxes", STRIDA_TENSOR, &boxes, 0},
                            {"scores", STRIDA_TENSOR, &scores, 0},
                            {"threshold", STRIDA_REALS, &threshold, 1},
                            {"rotated", STRIDA_INTEGERS, &no, 1},
                            {"rows", STRIDA_NEW_OUT, &rows, 0}};
  CHECK(strida_forward(ex, "nms", call, 5) == STRIDA_OK);
  if (rows == NULL) return;
  CHECK(rows->dl_tensor.shape[0] == 2 && ((int64_t*)rows->dl_tensor.data)[1] == 1);
  call[4] = (strida_argument){"rows", STRIDA_OUT, &rows->dl_tensor, 0};
  CHECK(refuses(strida_forward(ex, "nms", call, 5), "depends on the data"));
  rows->deleter(rows);
}

static void reports_lengths_and_never_overruns(void) {
  float corners[] = {0, 0, 2, 2, 0, 0, 2, 2, 5, 5, 6, 6}, ranks[] = {1, 2, 3};
  int64_t shape[] = {3, 4}, room = 1, kept[] = {7, 7, 7}, count = 0;
  const DLTensor boxes = tensor(corners, f32, 2, shape), scores = tensor(ranks, f32, 1, shape);
  const DLTensor rows = tensor(kept, i64, 1, &room);
  const strida_argument call[] = {strida_arg_tensor("boxes", &boxes),
                                  strida_arg_tensor("scores", &scores),
                                  strida_arg_length("rows", &count),
                                  strida_arg_real("threshold", 0.5), strida_arg_out("rows", &rows)};
  CHECK(refuses(strida_forward(ex, "nms", call, 3), "threshold: expected a value"));
  CHECK(strida_forward(ex, "nms", call, 4) == STRIDA_OK && count == 2);

  count = 0;
  CHECK(strida_forward(ex, "nms", call, 5) == STRIDA_OUTPUT_TOO_SHORT && count == 2);
  CHECK(strstr(strida_message(), "rows: expected room for 2 along axis 0, got 1") != NULL);
  CHECK(kept[0] == 7 && kept[1] == 7);
  room = 3;
  CHECK(strida_forward(ex, "nms", call, 5) == STRIDA_OK && count == 2 && room == 3);
  CHECK(kept[0] == 2 && kept[1] == 1 && kept[2] == 7);

  strida_shape most;
  CHECK(strida_result_shape(ex, "nms", call, 5, "rows", &most) == STRIDA_OK);
  CHECK(most.ndim == 1 && most.varying_axis == 0 && most.shape[0] == 3);
  CHECK(refuses(strida_result_shape(ex, "nms", call, 5, "out", &most), "one of rows, got out"));
  CHECK(refuses(strida_result_shape(ex, "nms", call, 5, NULL, &most), "result"));
  CHECK(refuses(strida_result_shape(ex, "nms", call, 5, "rows", NULL), "shape"));

  shape[0] = room = 0;
  CHECK(strida_forward(ex, "nms", call, 5) == STRIDA_OK && count == 0);
}

static void refuses_bad_questions(void) {
  const strida_parameter* list = NULL;
  const char* const* names = NULL;
  size_t count = 0;
  CHECK(refuses(strida_operators(NULL, &count), "names"));
  CHECK(refuses(strida_operators(&names, NULL), "count"));
  CHECK(refuses(strida_operator_parameters(NULL, &list, &count), "name"));
  CHECK(refuses(strida_operator_parameters("sample", &list, &count), "window_map, got sample"));
  CHECK(names == NULL && list == NULL && count == 0);

  /* Lists have one offset more than they have groups, so these would have -1. */
  int64_t none[] = {0, 1};
  const DLTensor values = tensor(NULL, f32, 2, none), offsets = tensor(NULL, i32, 1, none);
  const strida_argument call[] = {strida_arg_tensor("values", &values),
                                  strida_arg_tensor("begin", &offsets),
                                  strida_arg_tensor("members", &offsets)};
  strida_shape shape;
  CHECK(refuses(strida_result_shape(ex, "segment_sum", call, 3, "out", &shape), "got (-1, 1)"));
}

static void convolves_through_maps(void) {
  int32_t cells[] = {0, 0, 0, 0, 0, 0, 0, 1};
  float values[] = {1, 10}, taps[] = {2, 3, 4}, results[2] = {0, 0};
  int64_t site_shape[] = {2, 4}, row_shape[] = {2, 1}, weight_shape[] = {1, 1, 1, 3, 1};
  int64_t grid[] = {1, 1, 1, 3}, kernel[] = {1, 1, 3}, ones[] = {1, 1, 1}, zeros[] = {0, 0, 0};
  const DLTensor sites = tensor(cells, i32, 2, site_shape),
                 weight = tensor(taps, f32, 5, weight_shape);
  DLTensor features = tensor(values, f32, 2, row_shape), out = tensor(results, f32, 2, row_shape),
           found;
  const strida_argument window[] = {
      {"sites", STRIDA_TENSOR, &sites, 0},           {"grid", STRIDA_INTEGERS, grid, 4},
      {"kernel", STRIDA_INTEGERS, kernel, 3},        {"dilation", STRIDA_INTEGERS, ones, 3},
      {"stride", STRIDA_INTEGERS, ones, 3},          {"padding", STRIDA_INTEGERS, zeros, 3},
      {"output_padding", STRIDA_INTEGERS, zeros, 3}, {"transposed", STRIDA_INTEGERS, zeros, 1}};
  strida_map *same = NULL, *down = NULL;
  CHECK(strida_make_map(ex, "submanifold_map", window, 4, &same) == STRIDA_OK);
  CHECK(strida_make_map(ex, "window_map", window, 8, &down) == STRIDA_OK);
  CHECK(refuses(strida_make_map(ex, "window_map", window, 8, NULL), "map"));
  const strida_argument with_output[] = {window[0], window[1], window[2],
                                         strida_arg_out("inputs", &out)};
  CHECK(refuses(strida_make_map(ex, "window_map", with_output, 4, &down), "no outputs"));
  CHECK(strida_map_result(down, "output_sites", &found) == STRIDA_OK && found.shape[0] == 1);
  CHECK(refuses(strida_map_result(down, "sites", &found),
                "expected one of output_sites, output_grid"));
  CHECK(refuses(strida_map_result(NULL, "sites", &found), "map"));

  strida_argument call[] = {{NULL, STRIDA_MAP, same, 0},
                            {"features", STRIDA_TENSOR, &features, 0},
                            {"weight", STRIDA_TENSOR, &weight, 0},
                            {"kernel", STRIDA_INTEGERS, kernel, 3},
                            {"out", STRIDA_OUT, &out, 0}};
  CHECK(strida_forward(ex, "sparse_conv", call, 5) == STRIDA_OK && results[0] == 43 &&
        results[1] == 32);
  call[0] = (strida_argument){NULL, STRIDA_INVERSE_MAP, down, 0};
  features.shape = ones;
  CHECK(strida_forward(ex, "sparse_conv", call, 5) == STRIDA_OK && results[0] == 2 &&
        results[1] == 3);
  kernel[2] = weight_shape[3] = 1;
  CHECK(refuses(strida_forward(ex, "sparse_conv", call, 5), "input_taps"));
  strida_free_map(same);
  strida_free_map(down);
  strida_free_map(NULL);
}

int main(void) {
  CHECK(refuses(strida_make_cpu_executor(-1, &ex), "threads") && ex == NULL);
  CHECK(refuses(strida_make_cpu_executor(1, NULL), "executor"));
  CHECK(strida_make_cpu_executor(0, &ex) == STRIDA_OK);
  samples_both_ways_and_refuses_bad_arguments();
  returns_as_many_boxes_as_survive();
  reports_lengths_and_never_overruns();
  refuses_bad_questions();
  convolves_through_maps();
  run_examples(ex);
  strida_free_executor(ex);
  strida_free_executor(NULL);
  return failures > 0;
}
