#include "framework.hpp"

#include <nanobind/ndarray.h>

#include <cstddef>
#include <cstdint>
#include <string>

namespace strida::python {

/// The start of DLPack's `DLPackExchangeAPI`, as major version 1 lays it out.
struct exchange_functions {
  std::uint32_t major;
  std::uint32_t minor;
  void* older;
  void* unused[3];
  int (*view_tensor)(void* object, nb::dlpack::dltensor* out);  // optional
};

namespace {

#if defined(__CUDACC__)
using device = nb::device::cuda;
#elif defined(__HIP__)
using device = nb::device::rocm;
#else
using device = nb::device::cpu;
#endif

/// Null if `expose` is something else.
const exchange_functions* exchange_in(nb::handle expose) {
  if (!PyCapsule_CheckExact(expose.ptr())) return nullptr;
  const auto* functions = static_cast<const exchange_functions*>(
      PyCapsule_GetPointer(expose.ptr(), "dlpack_exchange_api"));
  if (functions == nullptr) throw nb::python_error();
  return functions;
}

runtime::array viewed(const runtime::record& called, const char* name,
                      const nb::dlpack::dltensor& tensor) {
  if (tensor.device.device_type != device::value)
    runtime::fail(called.name, name, "an array on the device of the others", "one elsewhere");
  if (tensor.ndim > max_rank)
    runtime::fail(called.name, name, "fewer axes", std::to_string(tensor.ndim));
  runtime::array result;
  result.data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  result.type = {runtime::element_type::family{tensor.dtype.code}, tensor.dtype.bits};
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    result.shape.push_back(tensor.shape[axis]);
    result.strides.push_back(tensor.strides[axis]);
  }
  return result;
}

}  // namespace

framework::framework(const nb::tuple& parts)
    : expose_(parts[0]),
      allocate_(parts[1]),
      allocate_alike_(parts[2]),
      exchange_(exchange_in(expose_)) {}

bool framework::can_exchange(nb::handle capsule) {
  const exchange_functions* functions = exchange_in(capsule);
  return functions != nullptr && functions->major == 1 && functions->view_tensor != nullptr;
}

runtime::array framework::borrow(const runtime::record& called, const char* name,
                                 nb::handle source) const {
  nb::dlpack::dltensor tensor;
  if (exchange_ != nullptr) {
    if (exchange_->view_tensor(source.ptr(), &tensor) != 0) throw nb::python_error();
    return viewed(called, name, tensor);
  }
  nb::ndarray<nb::ro> imported;
  if (!nb::try_cast(expose_(source), imported, false))
    runtime::fail(called.name, name, "an array of numbers", nb::inst_name(source).c_str());
  tensor.data = const_cast<void*>(imported.data());
  tensor.device.device_type = imported.device_type();
  tensor.ndim = static_cast<std::int32_t>(imported.ndim());
  tensor.dtype = imported.dtype();
  tensor.shape = const_cast<std::int64_t*>(imported.shape_ptr());
  tensor.strides = const_cast<std::int64_t*>(imported.stride_ptr());
  return viewed(called, name, tensor);
}

nb::object framework::allocate(nb::handle model, runtime::element_type model_type,
                               const runtime::tensor_spec& wanted) const {
  const nb::tuple shape = python_algebra().to_python(wanted.shape);
  if (wanted.type != model_type || !wanted.order.empty())
    return allocate_(model, to_string(wanted.type).c_str(), shape, to_python(wanted.order));
  return allocate_alike_(model, *shape);
}

}  // namespace strida::python
