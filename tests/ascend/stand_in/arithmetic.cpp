// The pointwise aclnn operators.

#include <algorithm>
#include <cstring>

#include "tensors.hpp"

using namespace stand_in;

namespace {

/// out = function(a, b), where `a` and `b` are broadcast to `out`.
template <class Function>
work pointwise(const tensor* a, const tensor* b, const tensor* out, bool casts, Function function) {
  require(known(a).type == known(b).type && (casts || a->type == known(out).type),
          "the types differ");
  require(a->stretches_to(known(out)) && b->stretches_to(*out), "the shapes do not broadcast");
  for (std::size_t back = 1; back <= out->shape.size(); ++back)
    require(
        std::max(a->extent_from_end(back), b->extent_from_end(back)) == out->extent_from_end(back),
        "out is larger than the result");
  return [=, x = a->stretched_to(*out), y = b->stretched_to(*out), result = writable(out)] {
    numbers values = x.read();
    const numbers others = y.read();
    std::transform(values.begin(), values.end(), others.begin(), values.begin(), function);
    result.write(values);
  };
}

}  // namespace

int aclnnAddGetWorkspaceSize(tensor* a, tensor* b, scalar* alpha, tensor* out, std::uint64_t* bytes,
                             plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return pointwise(a, b, out, false,
                     [k = known(alpha).value](number x, number y) { return x + k * y; });
  });
}

int aclnnSubGetWorkspaceSize(tensor* a, tensor* b, scalar* alpha, tensor* out, std::uint64_t* bytes,
                             plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return pointwise(a, b, out, false,
                     [k = known(alpha).value](number x, number y) { return x - k * y; });
  });
}

int aclnnAddsGetWorkspaceSize(tensor* a, scalar* b, scalar* alpha, tensor* out,
                              std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return pointwise(a, a, out, false,
                     [k = known(alpha).value * known(b).value](number x, number) { return x + k; });
  });
}

int aclnnMulGetWorkspaceSize(tensor* a, tensor* b, tensor* out, std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made,
                     [&] { return pointwise(a, b, out, false, std::multiplies()); });
}

int aclnnDivGetWorkspaceSize(tensor* a, tensor* b, tensor* out, std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made,
                     [&] { return pointwise(a, b, out, false, std::divides()); });
}

int aclnnMulsGetWorkspaceSize(tensor* a, scalar* b, tensor* out, std::uint64_t* bytes,
                              plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return pointwise(a, a, out, false, [k = known(b).value](number x, number) { return x * k; });
  });
}

int aclnnReluGetWorkspaceSize(tensor* a, tensor* out, std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return pointwise(a, a, out, false, [](number x, number) { return x < 0 ? 0 : x; });
  });
}

int aclnnCastGetWorkspaceSize(tensor* a, int type, tensor* out, std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require(known(out).type == type, "out has another type");
    return pointwise(a, a, out, true, [](number x, number) { return x; });
  });
}

int aclnnInplaceCopyGetWorkspaceSize(tensor* to, tensor* from, std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    require(known(to).type == known(from).type && from->stretches_to(*to),
            "the arrays do not match");
    return [target = writable(to), source = from->stretched_to(*to)] {
      const std::vector<std::byte*> places = target.addresses();
      const std::vector<std::byte*> values = source.addresses();
      for (std::size_t i = 0; i < places.size(); ++i)
        std::memcpy(places[i], values[i], target.element_bytes());
    };
  });
}

int aclnnInplaceZeroGetWorkspaceSize(tensor* to, std::uint64_t* bytes, plan** made) {
  return first_phase(__func__, bytes, made, [&] {
    return [target = writable(to)] { target.write(numbers(target.size())); };
  });
}

int aclnnAdd(void* memory, std::uint64_t bytes, plan* planned, void* stream) {
  return run_plan(__func__, memory, bytes, planned, stream);
}
int aclnnSub(void* memory, std::uint64_t bytes, plan* planned, void* stream) {
  return run_plan(__func__, memory, bytes, planned, stream);
}
int aclnnAdds(void* memory, std::uint64_t bytes, plan* planned, void* stream) {
  return run_plan(__func__, memory, bytes, planned, stream);
}
int aclnnMul(void* memory, std::uint64_t bytes, plan* planned, void* stream) {
  return run_plan(__func__, memory, bytes, planned, stream);
}
int aclnnDiv(void* memory, std::uint64_t bytes, plan* planned, void* stream) {
  return run_plan(__func__, memory, bytes, planned, stream);
}
int aclnnMuls(void* memory, std::uint64_t bytes, plan* planned, void* stream) {
  return run_plan(__func__, memory, bytes, planned, stream);
}
int aclnnRelu(void* memory, std::uint64_t bytes, plan* planned, void* stream) {
  return run_plan(__func__, memory, bytes, planned, stream);
}
int aclnnCast(void* memory, std::uint64_t bytes, plan* planned, void* stream) {
  return run_plan(__func__, memory, bytes, planned, stream);
}
int aclnnInplaceCopy(void* memory, std::uint64_t bytes, plan* planned, void* stream) {
  return run_plan(__func__, memory, bytes, planned, stream);
}
int aclnnInplaceZero(void* memory, std::uint64_t bytes, plan* planned, void* stream) {
  return run_plan(__func__, memory, bytes, planned, stream);
}
