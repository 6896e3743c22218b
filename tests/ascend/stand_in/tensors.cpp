#include "tensors.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <strida/core/float16.hpp>
#include <type_traits>

namespace stand_in {
namespace {

template <class Use>
void with_type(int type, const Use& use) {
  switch (type) {
    case float32:
      return use(float{});
    case float16:
      return use(strida::half{});
    case bfloat16:
      return use(strida::bfloat16{});
    case float64:
      return use(double{});
    case int32:
      return use(std::int32_t{});
    case int64:
      return use(std::int64_t{});
    case int8:
      return use(std::int8_t{});
    case int16:
      return use(std::int16_t{});
    case uint8:
      return use(std::uint8_t{});
    case uint16:
      return use(std::uint16_t{});
    case boolean:
      return use(bool{});
    default:
      require(false, "no such type");
  }
}

template <class T>
number load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return static_cast<number>(value);
}

}  // namespace

struct plan {
  std::string function;
  std::uint64_t bytes;
  work step;
};

std::size_t tensor::element_bytes() const {
  std::size_t bytes = 0;
  with_type(type, [&](auto element) { bytes = sizeof element; });
  return bytes;
}

std::int64_t tensor::size() const {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

bool tensor::stretches_to(const tensor& other) const {
  for (std::size_t back = 1; back <= shape.size(); ++back) {
    if (extent_from_end(back) != 1 && extent_from_end(back) != other.extent_from_end(back))
      return false;
  }
  return shape.size() <= other.shape.size();
}

tensor tensor::stretched_to(const tensor& other) const {
  tensor result{type, format, other.shape, extents(other.shape.size()), first, name};
  for (std::size_t back = 1; back <= shape.size(); ++back) {
    if (extent_from_end(back) > 1)
      result.strides[other.shape.size() - back] = strides[shape.size() - back];
  }
  return result;
}

std::vector<std::byte*> tensor::addresses() const {
  const std::size_t bytes = element_bytes();
  std::int64_t last = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) last += (shape[axis] - 1) * strides[axis];
  std::vector<std::byte*> all{reach(first, (last + 1) * bytes)};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<std::byte*> finer;
    finer.reserve(all.size() * shape[axis]);
    for (std::byte* const start : all) {
      for (std::int64_t i = 0; i < shape[axis]; ++i)
        finer.push_back(start + i * strides[axis] * bytes);
    }
    all.swap(finer);
  }
  return all;
}

numbers tensor::read() const {
  numbers values;
  values.reserve(size());
  with_type(type, [&]<class T>(T) {
    for (const std::byte* address : addresses()) values.push_back(load<T>(address));
  });
  return values;
}

reference::array tensor::array() const {
  const numbers values = read();
  return {shape, {values.begin(), values.end()}};
}

void tensor::write(const numbers& values) const {
  with_type(type, [&]<class T>(T element) {
    auto value = values.begin();
    for (std::byte* address : addresses()) {
      if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
        element = std::abs(*value) < 0x1p63 ? static_cast<T>(static_cast<std::int64_t>(*value)) : 0;
      } else {
        element = static_cast<T>(*value);
      }
      std::memcpy(address, &element, sizeof element);
      ++value;
    }
  });
}

tensor writable(const tensor* out) {
  for (std::size_t axis = 0; axis < known(out).shape.size(); ++axis)
    require(out->shape[axis] == 1 || out->strides[axis] > 0, "an output overlaps itself");
  return *out;
}

void require_kernel(chips having, const tensor* x, std::initializer_list<int> types, int format) {
  require_none_of({"310 ", "310B"});
  if (having != not_310b) require_none_of({"310P"});
  if (having == only_910b) require_none_of({"910A"});
  require(std::count(types.begin(), types.end(), known(x).type) > 0, "not among its types");
  require(x->format == format, "not among its formats");
}

int first_phase(const char* function, std::uint64_t* bytes, plan** made,
                const std::function<work()>& check) {
  // Both kinds of plan occur, with and without a workspace.
  *bytes = stand_in_calls_to(function) % 2 == 0 ? 0 : 1000;
  *made = create(function, [&] { return plan{function, *bytes, check()}; });
  return *made != nullptr ? 0 : 161002;
}

int run_plan(const char* function, void* workspace, std::uint64_t bytes, plan* planned,
             void* stream) {
  const int status = guarded(function, [&] {
    require(known(planned).function == std::string(function) + "GetWorkspaceSize",
            "another operator's executor");
    require(bytes == planned->bytes && (workspace == nullptr) == (bytes == 0), "a bad workspace");
    enqueue(stream, [=, step = planned->step] {
      if (bytes > 0) std::memset(reach(workspace, bytes), 0xff, bytes);
      step();
    });
  });
  release(planned);
  return status;
}

}  // namespace stand_in

using namespace stand_in;

tensor* aclCreateTensor(const std::int64_t* shape, std::uint64_t rank, int type,
                        const std::int64_t* strides, std::int64_t offset, int format,
                        const std::int64_t* storage_shape, std::uint64_t storage_rank, void* data) {
  return create(__func__, [&] {
    tensor made{type,
                format,
                {shape, shape + rank},
                {strides, strides + rank},
                static_cast<std::byte*>(data),
                {}};
    require(rank <= 8 && (format == nd || (format == nchw && rank == 4)), "a bad rank or format");
    require(reinterpret_cast<std::uintptr_t>(data) % 32 == 0 && offset >= 0,
            "unaligned data, or a negative offset");
    std::int64_t last = offset;
    for (std::uint64_t axis = 0; axis < rank; ++axis) {
      require(shape[axis] > 0 && strides[axis] >= 0, "an empty array, or a negative stride");
      last += (shape[axis] - 1) * strides[axis];
    }
    const std::int64_t storage = std::accumulate(storage_shape, storage_shape + storage_rank,
                                                 std::int64_t{1}, std::multiplies());
    require(last < storage, "the storage does not cover the view");
    reach(data, storage * made.element_bytes());
    made.first += offset * made.element_bytes();
    return made;
  });
}

scalar* aclCreateScalar(void* value, int type) {
  return create(__func__, [&] {
    scalar made{};
    with_type(type, [&]<class T>(T) { made.value = load<T>(value); });
    return made;
  });
}

list* aclCreateIntArray(const std::int64_t* values, std::uint64_t count) {
  return create(__func__, [&] { return list{{values, values + count}}; });
}

list* aclCreateBoolArray(const bool* values, std::uint64_t count) {
  return create(__func__, [&] { return list{{values, values + count}}; });
}

int aclDestroyTensor(tensor* object) { return destroy(__func__, object); }
int aclDestroyScalar(scalar* object) { return destroy(__func__, object); }
int aclDestroyIntArray(list* object) { return destroy(__func__, object); }
int aclDestroyBoolArray(list* object) { return destroy(__func__, object); }
int aclDestroyAclOpExecutor(plan* object) { return destroy(__func__, object); }
