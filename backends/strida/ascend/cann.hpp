#pragma once

// The part of CANN's C interface that the adaptor calls. tests/ascend/signatures.cpp holds these
// types and numbers to the vendor's headers.

#include <cstddef>
#include <cstdint>
#include <strida/ascend/chip.hpp>
#include <strida/ascend/libraries.hpp>
#include <string>
#include <utility>

namespace strida::detail::ascend {

using std::int32_t, std::int64_t, std::size_t, std::uint64_t;
using status = int32_t;
using handle = void*;
using text = const char*;

enum class data_type {
  float32 = 0,
  float16 = 1,
  int8 = 2,
  int32 = 3,
  uint8 = 4,
  int16 = 6,
  uint16 = 7,
  int64 = 9,
  float64 = 11,
  boolean = 12,
  bfloat16 = 27
};
enum class data_format { nchw = 0, nd = 2 };
enum class copy_kind { to_device = 1, to_host = 2 };
enum class malloc_policy { huge_first = 0 };
enum class compile_option { precision_mode = 0, jit_compile = 10 };
enum class engine { system = 0 };
enum class compile_type { system = 0 };
/// The precision of a matrix unit's products.
enum class cube_math : std::int8_t { keep_type = 0 };

/// A set of data types.
using types = unsigned;

constexpr types only(data_type type) { return 1U << static_cast<unsigned>(type); }

inline constexpr types floats = only(data_type::float32);
inline constexpr types reals = floats | only(data_type::float64);
inline constexpr types integers = only(data_type::int32) | only(data_type::int64);
inline constexpr types numbers = reals | integers;
inline constexpr types truths = only(data_type::boolean);
inline constexpr types all_types = ~0U;

inline constexpr status already_initialised = 100002;

template <class Signature>
struct symbol {
  using signature = Signature;

  symbol(const libraries& from, std::string symbol_name, bool required = true)
      : name(std::move(symbol_name)), address(reinterpret_cast<Signature*>(from.find(name))) {
    if (required && address == nullptr)
      fail(executor_name, "CANN", join("the symbol ", name), "libraries without it");
  }

  std::string name;
  Signature* address;
};

/// An aclnn operator's two phases, and its row of kernels.inl. Some chips' libraries lack some
/// operators.
template <class... Parameters>
struct two_phase {
  two_phase(const libraries& from, const std::string& name, chips having, types taken,
            data_format of_images)
      : plan(from, name + "GetWorkspaceSize", false),
        run(from, name, false),
        families(plan.address != nullptr && run.address != nullptr ? having : 0),
        takes(taken),
        format(of_images) {}

  symbol<status(Parameters..., uint64_t*, handle*)> plan;
  symbol<status(void*, uint64_t, handle, handle)> run;
  chips families;
  types takes;
  data_format format;
};

struct cann {
  libraries all;

  symbol<status(text)> aclInit{all, "aclInit"};
  symbol<text()> aclGetRecentErrMsg{all, "aclGetRecentErrMsg"};
  symbol<text()> aclrtGetSocName{all, "aclrtGetSocName"};
  symbol<status(std::uint32_t*)> aclrtGetDeviceCount{all, "aclrtGetDeviceCount"};
  symbol<status(int32_t)> aclrtSetDevice{all, "aclrtSetDevice"};
  symbol<status(int32_t*)> aclrtGetDevice{all, "aclrtGetDevice"};
  symbol<status(handle*)> aclrtCreateStream{all, "aclrtCreateStream"};
  symbol<status(handle)> aclrtSynchronizeStream{all, "aclrtSynchronizeStream"};
  symbol<status(handle)> aclrtDestroyStream{all, "aclrtDestroyStream"};
  symbol<status(void**, size_t, malloc_policy)> aclrtMalloc{all, "aclrtMalloc"};
  symbol<status(void*)> aclrtFree{all, "aclrtFree"};
  symbol<status(void*, size_t, const void*, size_t, copy_kind)> aclrtMemcpy{all, "aclrtMemcpy"};

  symbol<handle(data_type, int, const int64_t*, data_format)> aclCreateTensorDesc{
      all, "aclCreateTensorDesc"};
  symbol<void(handle, text)> aclSetTensorDescName{all, "aclSetTensorDescName"};
  symbol<void(handle)> aclDestroyTensorDesc{all, "aclDestroyTensorDesc"};
  symbol<handle(void*, size_t)> aclCreateDataBuffer{all, "aclCreateDataBuffer"};
  symbol<status(handle)> aclDestroyDataBuffer{all, "aclDestroyDataBuffer"};
  symbol<handle()> aclopCreateAttr{all, "aclopCreateAttr"};
  symbol<void(handle)> aclopDestroyAttr{all, "aclopDestroyAttr"};
  symbol<status(handle, text, int64_t)> aclopSetAttrInt{all, "aclopSetAttrInt"};
  symbol<status(handle, text, float)> aclopSetAttrFloat{all, "aclopSetAttrFloat"};
  symbol<status(handle, text, int, const int64_t*)> aclopSetAttrListInt{all, "aclopSetAttrListInt"};
  symbol<status(handle, text, int, const float*)> aclopSetAttrListFloat{all,
                                                                        "aclopSetAttrListFloat"};
  symbol<status(compile_option, text)> aclSetCompileopt{all, "aclSetCompileopt"};
  symbol<status(text, int, const handle*, const handle*, int, const handle*, const handle*, handle,
                engine, compile_type, text, handle)>
      aclopCompileAndExecute{all, "aclopCompileAndExecute"};

  symbol<handle(const int64_t*, uint64_t, data_type, const int64_t*, int64_t, data_format,
                const int64_t*, uint64_t, void*)>
      aclCreateTensor{all, "aclCreateTensor"};
  symbol<handle(void*, data_type)> aclCreateScalar{all, "aclCreateScalar"};
  symbol<handle(const int64_t*, uint64_t)> aclCreateIntArray{all, "aclCreateIntArray"};
  symbol<handle(const bool*, uint64_t)> aclCreateBoolArray{all, "aclCreateBoolArray"};
  symbol<status(handle)> aclDestroyTensor{all, "aclDestroyTensor"};
  symbol<status(handle)> aclDestroyScalar{all, "aclDestroyScalar"};
  symbol<status(handle)> aclDestroyIntArray{all, "aclDestroyIntArray"};
  symbol<status(handle)> aclDestroyBoolArray{all, "aclDestroyBoolArray"};
  symbol<status(handle)> aclDestroyAclOpExecutor{all, "aclDestroyAclOpExecutor"};

// NOLINTNEXTLINE(cppcoreguidelines-macro-usage): the tests read the same table.
#define STRIDA_ACLNN(name, having, taken, format, ...) \
  two_phase<__VA_ARGS__> name{all, #name, having, taken, data_format::format};
#include <strida/ascend/kernels.inl>
#undef STRIDA_ACLNN
};

}  // namespace strida::detail::ascend
