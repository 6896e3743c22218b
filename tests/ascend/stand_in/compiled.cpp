// The aclop interface, and its four operators, computed by the tests' references.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "reference/detection.hpp"
#include "tensors.hpp"

namespace stand_in {

struct buffer {
  void* data;
  std::size_t bytes;
};

struct attributes {
  std::map<std::string, std::vector<double>> values;  // by "kind name"

  std::vector<double> at(const std::string& key, std::size_t count = 1) const {
    require(values.contains(key) && values.at(key).size() == count,
            "an attribute is missing, or of another kind");
    return values.at(key);
  }
};

namespace {

std::set<int> options_set;

template <class T>
int set_attribute(const char* function, attributes* object, const std::string& key, int count,
                  const T* values) {
  return guarded(function, [&] { known(object).values[key].assign(values, values + count); });
}

tensor contiguous(tensor* shape, buffer* memory) {
  tensor result = known(shape);
  require(known(memory).bytes == result.size() * result.element_bytes(),
          "the buffer has another size");
  require(reinterpret_cast<std::uintptr_t>(memory->data) % 32 == 0, "unaligned data");
  require(result.size() > 0 && (result.type == float32 || result.type == float16),
          "an empty array, or a bad type");
  result.first = static_cast<std::byte*>(memory->data);
  return result;
}

work code_boxes(bool decodes, const tensor& anchors, const tensor& other, const tensor& out,
                const attributes& given) {
  require(anchors.shape.size() == 3 && anchors.shape[1] == 5 && anchors.format == nd &&
              other.shape == anchors.shape && out.shape == anchors.shape,
          "bad shapes");
  require_none_of({"310 ", "310B"});
  reference::box_coding how{decodes, {}, INFINITY};
  std::ranges::copy(given.at("floats weight", 5), how.k.begin());
  return [=] {
    out.write(
        reference::code_boxes(anchors.array(), other.array(), reference::array(out.shape), how)
            .out);
  };
}

work pool(bool backward, const tensor& in, const tensor& slabs, const tensor& out,
          const attributes& given) {
  const tensor& image = backward ? out : in;
  const tensor& pooled = backward ? in : out;
  const auto bins = static_cast<std::int64_t>(given.at("int group_size")[0]);
  const auto outputs = static_cast<std::int64_t>(given.at("int output_dim")[0]);
  require(in.name == "x" && out.name == "y" && in.format == nchw && out.format == nchw &&
              slabs.format == nd,
          "bad names or formats");
  require(bins <= 127 && image.shape[1] == outputs * bins * bins, "bad bins");
  require(slabs.shape.size() == 3 && slabs.shape[0] == image.shape[0] && slabs.shape[1] == 5 &&
              slabs.shape[2] % 16 == 0,
          "bad rois");
  require(pooled.shape == extents{slabs.shape[0] * slabs.shape[2], outputs, bins, bins},
          "a bad pooled shape");
  if (backward) {
    require_none_of({"310"});
    require(in.type == float32, "backward takes only floats");
    require(
        std::ranges::equal(given.at("ints input_size", 2), extents{image.shape[2], image.shape[3]}),
        "a bad input size");
  }
  const reference::roi_pooling how{reference::roi_pooling::rfcn, given.at("float spatial_scale")[0],
                                   true};
  return [=] {
    const reference::array fields = slabs.array();
    reference::array rois({pooled.shape[0], 5});
    reference::for_each_index(
        {slabs.shape[0], 5, slabs.shape[2], 1}, [&](auto slab, auto field, auto roi, auto) {
          const double value = rois(slab * slabs.shape[2] + roi, field) = fields(slab, field, roi);
          require(value >= 0 && (field > 0 || value < static_cast<double>(image.shape[0])),
                  "a negative corner, or a bad image");
        });
    out.write(
        backward
            ? reference::ps_roi_pool(reference::array(image.shape), rois, in.array(), how).d_input
            : reference::ps_roi_pool(in.array(), rois, reference::array(pooled.shape), how).out);
  };
}

}  // namespace
}  // namespace stand_in

using namespace stand_in;

tensor* aclCreateTensorDesc(int type, int rank, const std::int64_t* shape, int format) {
  return create(__func__, [&] {
    tensor made{type, format, {shape, shape + rank}, extents(rank, 1), nullptr, {}};
    for (int axis = rank - 1; axis > 0; --axis)
      made.strides[axis - 1] = made.strides[axis] * shape[axis];
    return made;
  });
}

void aclSetTensorDescName(tensor* object, const char* name) { known(object).name = name; }
void aclDestroyTensorDesc(tensor* object) { release(object); }

buffer* aclCreateDataBuffer(void* data, std::size_t bytes) {
  return create(__func__, [&] { return buffer{data, bytes}; });
}

int aclDestroyDataBuffer(buffer* object) { return destroy(__func__, object); }

attributes* aclopCreateAttr() {
  return create(__func__, [] { return attributes{}; });
}

void aclopDestroyAttr(attributes* object) { release(object); }

int aclopSetAttrInt(attributes* object, const char* name, std::int64_t value) {
  return set_attribute(__func__, object, std::string("int ") + name, 1, &value);
}
int aclopSetAttrFloat(attributes* object, const char* name, float value) {
  return set_attribute(__func__, object, std::string("float ") + name, 1, &value);
}
int aclopSetAttrListInt(attributes* object, const char* name, int count,
                        const std::int64_t* values) {
  return set_attribute(__func__, object, std::string("ints ") + name, count, values);
}
int aclopSetAttrListFloat(attributes* object, const char* name, int count, const float* values) {
  return set_attribute(__func__, object, std::string("floats ") + name, count, values);
}

int aclSetCompileopt(int option, const char* value) {
  return guarded(__func__, [&] {
    require((option == 0 || option == 10) &&
                std::string(value) == (option == 0 ? "must_keep_origin_dtype" : "enable"),
            "a bad option");
    options_set.insert(option);
  });
}

int aclopCompileAndExecute(const char* type, int inputs, tensor* const* input_shapes,
                           buffer* const* input_buffers, int outputs, tensor* const* output_shapes,
                           buffer* const* output_buffers, stand_in::attributes* attributes,
                           int engine, int compile_type, const char* path, void* stream) {
  return guarded(__func__, [&] {
    require(inputs == 2 && outputs == 1 && engine == 0 && compile_type == 0 && path == nullptr,
            "bad arguments");
    require(options_set.contains(10), "compiling is off");
    const tensor first = contiguous(input_shapes[0], input_buffers[0]);
    const tensor second = contiguous(input_shapes[1], input_buffers[1]);
    const tensor out = contiguous(output_shapes[0], output_buffers[0]);
    require(first.type == second.type && first.type == out.type, "the types differ");
    const std::string name = type;
    const bool codes = name == "RotatedBoxEncode" || name == "RotatedBoxDecode";
    require(codes || name == "PSROIPoolingV2" || name == "PSROIPoolingGradV2D", "no such operator");
    enqueue(stream,
            codes ? code_boxes(name == "RotatedBoxDecode", first, second, out, known(attributes))
                  : pool(name == "PSROIPoolingGradV2D", first, second, out, known(attributes)));
  });
}
