#include <stdio.h>
#include <strida/c.h>
#include <string.h>

#define COUNT(list) (sizeof(list) / sizeof((list)[0]))
#define CHECK(condition) check((condition), __LINE__)

static int failures = 0;
static strida_executor* ex = NULL;
static const DLDataType f32 = {kDLFloat, 32, 1}, i32 = {kDLInt, 32, 1};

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
  } bad_arguments[] = {{0, {NULL, STRIDA_TENSOR, &image, 0}, "a name"},
                       {0, {"input", STRIDA_TENSOR, NULL, 0}, "input: expected a value"},
                       {0, {"input", 99, &image, 0}, "kind 99"},
                       {0, {"grid", STRIDA_TENSOR, &image, 0}, "two"},
                       {0, {"image", STRIDA_TENSOR, &image, 0}, "got image"},
                       {2, {"mode", STRIDA_TEXT, "cubic", 0}, "one of bilinear"},
                       {2, {"mode", STRIDA_TENSOR, &image, 0}, "numbers or text"},
                       {4, {"align", STRIDA_INTEGERS, ones, (size_t)-1}, "at most 64"},
                       {4, {"align", STRIDA_INTEGERS, NULL, 0}, "one number"},
                       {5, {"out", STRIDA_OUT, &grid, 0}, "float32 (1, 1, 1, 1), got"},
                       {5, {"result", STRIDA_OUT, &out, 0}, "got result"}};
  for (size_t i = 0; i < COUNT(bad_arguments); ++i) {
    memcpy(call, given, sizeof given);
    call[bad_arguments[i].place] = bad_arguments[i].argument;
    CHECK(refuses(strida_forward(ex, "grid_sample", call, 6), bad_arguments[i].words));
  }
  CHECK(refuses(strida_forward(NULL, "grid_sample", given, 6), "executor"));
  CHECK(refuses(strida_forward(ex, NULL, given, 6), "name"));
  CHECK(refuses(strida_forward(ex, "sample", given, 6), "got sample"));
  CHECK(refuses(strida_forward(ex, "grid_sample", NULL, 6), "arguments"));
  CHECK(refuses(strida_forward(ex, "grid_sample", given, 4), "align: expected a value"));
  CHECK(refuses(strida_backward(ex, "grid_sample", given, 5), "d_out"));
  CHECK(value == 7);

  CHECK(strida_forward(ex, "grid_sample", given, 6) == STRIDA_OK && value == 2.5F);

  const DLTensor d_out = tensor(&one, f32, 4, ones), d_grid = tensor(d_point, f32, 4, grid_shape);
  DLManagedTensor* d_image = NULL;
  memcpy(call, given, sizeof given);
  call[5] = (strida_argument){"d_out", STRIDA_TENSOR, &d_out, 0};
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
  strida_map *near = NULL, *down = NULL;
  CHECK(strida_make_map(ex, "submanifold_map", window, 4, &near) == STRIDA_OK);
  CHECK(strida_make_map(ex, "window_map", window, 8, &down) == STRIDA_OK);
  CHECK(refuses(strida_make_map(ex, "window_map", window, 8, NULL), "map"));
  CHECK(strida_map_result(down, "output_sites", &found) == STRIDA_OK && found.shape[0] == 1);
  CHECK(refuses(strida_map_result(down, "sites", &found), "one of its results"));
  CHECK(refuses(strida_map_result(NULL, "sites", &found), "map"));

  strida_argument call[] = {{NULL, STRIDA_MAP, near, 0},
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
  strida_free_map(near);
  strida_free_map(down);
  strida_free_map(NULL);
}

int main(void) {
  CHECK(refuses(strida_make_cpu_executor(-1, &ex), "threads") && ex == NULL);
  CHECK(refuses(strida_make_cpu_executor(1, NULL), "executor"));
  CHECK(strida_make_cpu_executor(0, &ex) == STRIDA_OK);
  samples_both_ways_and_refuses_bad_arguments();
  returns_as_many_boxes_as_survive();
  convolves_through_maps();
  strida_free_executor(ex);
  strida_free_executor(NULL);
  return failures > 0;
}
