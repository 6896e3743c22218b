// DETR with a ResNet-50 (Carion and others, 2020), from a photograph's pixels to named boxes, with
// no framework. The weights are those of facebook/detr-resnet-50. This same file builds for
// a GPU, and for an Ascend NPU.

#include <cstdio>
#include <numbers>
#include <optional>
#include <strida/io/npy.hpp>
#include <strida/io/safetensors.hpp>
#include <string>
#include <vector>

#include "support/any_executor.hpp"
#include "support/coco.hpp"
#include "support/labels.hpp"
#include "support/program.hpp"

namespace {

using example::executor;
using std::int64_t;

template <int Rank>
using tensor = strida::tensor<float, Rank, executor::space>;
using tokens = tensor<2>;  // (count, width)

constexpr int64_t width = 256, heads = 8;
constexpr float least_score = 0.9F;

/// The arrays whose names begin with `prefix`.
struct weights {
  executor& ex;
  strida::safetensors& file;
  std::string prefix = {};

  weights operator/(const std::string& name) const { return {ex, file, prefix + name + "."}; }
  weights operator/(int number) const { return *this / std::to_string(number); }

  template <int Rank>
  tensor<Rank> get(const std::string& name) const {
    return copy_to(ex, file.load<float, Rank>(prefix + name));
  }
};

/// (1, C, H, W), with the channels last in memory.
struct feature_map {
  tensor<4> memory;

  auto view() { return memory.permute({0, 3, 1, 2}); }

  template <class Expression>
  feature_map(executor& ex, const Expression& values)
      : memory(strida::empty<float>(ex, permute(values, {0, 2, 3, 1}).shape())) {
    assign(ex, view(), values);
  }
};

/// A convolution and its frozen batch norm, which runs in the same loop.
struct conv_norm {
  tensor<4> filters;
  tensor<3> scale, shift;
  int64_t stride;

  conv_norm(const weights& conv, const weights& norm, int64_t step = 1)
      : filters(conv.get<4>("weight")), stride(step) {
    const auto field = [&](const char* name) { return norm.get<1>(name).reshape({-1, 1, 1}); };
    scale = eval(conv.ex, field("weight") / sqrt(field("running_var") + 1e-5));
    shift = eval(conv.ex, field("bias") - field("running_mean") * scale);
  }

  auto operator()(strida::view<const float, 4, executor::space> x) const {
    return conv2d(x, filters, {.stride = stride, .padding = filters.extent(2) / 2}) * scale + shift;
  }
};

struct bottleneck {
  conv_norm narrow, spatial, widen;
  std::optional<conv_norm> shortcut;

  bottleneck(const weights& w, bool is_first, int64_t stride)
      : narrow(w / "conv1", w / "bn1"),
        spatial(w / "conv2", w / "bn2", stride),
        widen(w / "conv3", w / "bn3") {
    if (is_first) shortcut.emplace(w / "downsample" / 0, w / "downsample" / 1, stride);
  }

  void apply(executor& ex, feature_map& x) const {
    feature_map branch(ex, relu(narrow(x.view())));
    branch = {ex, relu(spatial(branch.view()))};
    if (shortcut) x = {ex, (*shortcut)(x.view())};
    assign(ex, x.view(), relu(widen(branch.view()) + x.view()));
  }
};

struct resnet50 {
  conv_norm stem;
  std::vector<bottleneck> blocks;

  explicit resnet50(const weights& w) : stem(w / "conv1", w / "bn1", 2) {
    for (int stage = 1; const int depth : {3, 4, 6, 3}) {
      for (int i = 0; i < depth; ++i)
        blocks.emplace_back(w / ("layer" + std::to_string(stage)) / i, i == 0,
                            i == 0 && stage > 1 ? 2 : 1);
      ++stage;
    }
  }

  feature_map operator()(executor& ex, feature_map& pixels) const {
    feature_map x(ex, relu(stem(pixels.view())));
    x = {ex, max_pool2d(x.view(), {.kernel_size = 3, .stride = 2, .padding = 1})};
    for (const bottleneck& block : blocks) block.apply(ex, x);
    return x;
  }
};

struct linear {
  tensor<2> weight;
  tensor<1> bias;

  linear(const weights& w) : weight(w.get<2>("weight")), bias(w.get<1>("bias")) {}
  auto operator()(const auto& x) const { return matmul(x, weight.permute({1, 0})) + bias; }
};

struct norm {
  tensor<1> weight, bias;

  norm(const weights& w) : weight(w.get<1>("weight")), bias(w.get<1>("bias")) {}
  auto operator()(const auto& x) const { return layer_norm(x, weight, bias); }
};

/// The tokens `x` attend to a `source`. Their places are added to the queries and the keys alone.
struct attention {
  linear query, key, value, output;
  norm after;

  attention(const weights& w, const std::string& name)
      : query(w / name / "q_proj"),
        key(w / name / "k_proj"),
        value(w / name / "v_proj"),
        output(w / name / "out_proj"),
        after(w / (name + "_layer_norm")) {}

  tokens operator()(executor& ex, const tokens& x, const tokens& places, const tokens& source,
                    const tokens& source_places) const {
    const auto by_head = [](tokens& y) {
      return y.reshape({1, -1, heads, width / heads}).permute({0, 2, 1, 3});
    };
    tokens q = eval(ex, query(x + places));
    tokens k = eval(ex, key(source + source_places));
    tokens v = eval(ex, value(source));
    tokens mixed = strida::empty<float>(ex, x.shape());
    assign(ex, by_head(mixed), scaled_dot_product_attention(by_head(q), by_head(k), by_head(v)));
    return eval(ex, after(x + output(mixed)));
  }
};

struct feed_forward {
  linear widen, narrow;
  norm after;

  feed_forward(const weights& w)
      : widen(w / "fc1"), narrow(w / "fc2"), after(w / "final_layer_norm") {}

  tokens operator()(executor& ex, const tokens& x) const {
    const tokens hidden = eval(ex, relu(widen(x)));
    return eval(ex, after(x + narrow(hidden)));
  }
};

/// (rows * cols, width): sines and cosines of each cell's row, and then of its column.
tokens sine_places(executor& ex, int64_t rows, int64_t cols) {
  constexpr double pi = std::numbers::pi;
  const auto waves = [&](int64_t count) {
    const auto angle = unsqueeze(strida::arange<float>(1, count + 1), 1) *
                       (2 * pi / (static_cast<double>(count) + 1e-6));
    const auto i = strida::arange<float>(width / 2);
    return eval(ex, sin(angle / pow(10000, (i - i % 2) / (width / 2)) + i % 2 * (pi / 2)));
  };
  const tensor<2> down = waves(rows), across = waves(cols);
  return eval(ex, concat(1, repeat(down, cols, 0), tile(across, rows, 0)));
}

struct predictions {
  tokens logits;  // for each category, and last for no object
  tokens boxes;   // (cx, cy, w, h), as shares of the picture
};

class detr {
 public:
  explicit detr(const weights& w)
      : backbone_(w / "model.backbone.conv_encoder.model"),
        projection_(w.get<4>("model.input_projection.weight")),
        projection_bias_(w.get<1>("model.input_projection.bias")),
        query_places_(w.get<2>("model.query_position_embeddings.weight")),
        last_norm_(w / "model.decoder.layernorm"),
        classifier_(w / "class_labels_classifier"),
        box_layers_{w / "bbox_predictor.layers.0", w / "bbox_predictor.layers.1",
                    w / "bbox_predictor.layers.2"} {
    for (int i = 0; i < 6; ++i) {
      const weights encoder = w / "model.encoder.layers" / i,
                    decoder = w / "model.decoder.layers" / i;
      encoder_.push_back({{encoder, "self_attn"}, encoder});
      decoder_.push_back({{decoder, "self_attn"}, {decoder, "encoder_attn"}, decoder});
    }
  }

  predictions operator()(executor& ex, feature_map& pixels) const {
    feature_map features = backbone_(ex, pixels);
    const auto cells = conv2d(features.view(), projection_, projection_bias_);
    const tokens places = sine_places(ex, cells.shape()[2], cells.shape()[3]);
    tokens memory = eval(ex, feature_map(ex, cells).memory.reshape({-1, width}));
    for (const auto& [self, mix] : encoder_)
      memory = mix(ex, self(ex, memory, places, memory, places));

    tokens x = eval(ex, strida::full(query_places_.shape(), 0));
    for (const auto& [self, cross, mix] : decoder_) {
      x = self(ex, x, query_places_, x, query_places_);
      x = mix(ex, cross(ex, x, query_places_, memory, places));
    }
    x = eval(ex, last_norm_(x));
    tokens hidden = eval(ex, relu(box_layers_[0](x)));
    hidden = eval(ex, relu(box_layers_[1](hidden)));
    return {eval(ex, classifier_(x)), eval(ex, sigmoid(box_layers_[2](hidden)))};
  }

 private:
  struct encoder_layer {
    attention self;
    feed_forward mix;
  };
  struct decoder_layer {
    attention self, cross;
    feed_forward mix;
  };

  resnet50 backbone_;
  tensor<4> projection_;
  tensor<1> projection_bias_;
  std::vector<encoder_layer> encoder_;
  tokens query_places_;
  std::vector<decoder_layer> decoder_;
  norm last_norm_;
  linear classifier_;
  linear box_layers_[3];
};

/// The shorter side becomes 800 pixels, unless the longer would pass 1,333. The colours are
/// normalised as ImageNet's are.
feature_map prepare(executor& ex, example::picture& photo) {
  const double scale = std::min(800.0 / std::min(photo.width, photo.height),
                                1333.0 / std::max(photo.width, photo.height));
  const auto scaled = [&](int side) {
    return std::max<int64_t>(static_cast<int64_t>(side * scale + 1e-6), 1);
  };
  const float statistics[] = {0.485F, 0.456F, 0.406F, 0.229F, 0.224F, 0.225F};
  const auto colours = copy_to(ex, strida::make_view(statistics, {2, 3, 1, 1}));
  // Pillow, which fed the model in training, rounds halves up after each axis.
  const auto resized = [&](const auto& levels, int64_t rows, int64_t cols) {
    return floor(interpolate(levels, {.size = {rows, cols},
                                      .mode = strida::resize_mode::bilinear,
                                      .antialias = true}) +
                 0.5);
  };
  const auto bytes = copy_to(ex, photo.view());
  const auto rows = resized(strida::cast<float>(bytes), photo.height, scaled(photo.width));
  const auto levels = resized(rows, scaled(photo.height), scaled(photo.width));
  return {ex, (levels / 255 - colours.select(0, 0)) / colours.select(0, 1)};
}

void detect(const example::arguments& arguments) {
  if (arguments.input.empty() || arguments.weights.empty())
    throw std::runtime_error("give a photograph, and --weights FILE");
  example::picture photo = example::read_picture(arguments.input);
  executor ex;
  strida::safetensors file(arguments.weights);
  const detr model({ex, file});

  std::optional<feature_map> pixels;
  predictions found;
  example::timed(
      "from the pixels to boxes",
      [&] {
        found = model(ex, pixels.emplace(prepare(ex, photo)));
        ex.synchronize();
      },
      1);

  const auto shares = slice(softmax(found.logits, 1), 1, 0, std::ssize(example::coco_names));
  const auto best = topk(ex, shares, 1);
  const auto scores = copy_to_host(ex, best.values);
  const auto names = copy_to_host(ex, best.indices);
  const auto boxes = copy_to_host(ex, found.boxes);
  const auto ranked = copy_to_host(ex, eval(ex, argsort(best.values, 0, {.descending = true})));
  int64_t count = 0;
  for (; count < ranked.size() && scores(ranked(count, 0), 0) >= least_score; ++count) {
    const int64_t i = ranked(count, 0);
    const auto edge = [&](int axis, float side) {
      return std::clamp(boxes(i, axis) + side * boxes(i, axis + 2), 0.0F, 1.0F) *
             static_cast<float>(axis == 0 ? photo.width : photo.height);
    };
    const example::corners box{edge(0, -0.5F), edge(1, -0.5F), edge(0, 0.5F), edge(1, 0.5F)};
    const char* const name = example::coco_names[names(i, 0)];
    char text[64];
    std::snprintf(text, sizeof text, "%s %.4f", name, scores(i, 0));
    std::printf("  %s, from (%.0f, %.0f) to (%.0f, %.0f)\n", text, box[0], box[1], box[2], box[3]);
    example::label(photo, box, text, count);
  }
  if (count == 0) std::printf("  no object scores %.1f or more\n", least_score);
  photo.save(arguments.output("objects"));

  if (arguments.features.empty()) return;
  save_npy(arguments.features / "pixels.npy", copy_to_host(ex, pixels->view()));
  save_npy(arguments.features / "logits.npy", copy_to_host(ex, found.logits));
  save_npy(arguments.features / "boxes.npy", boxes);
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, "Detect objects with DETR", detect);
}
