#pragma once

// Finds CANN's shared libraries, and the symbols in them.

#if defined(_WIN32)
#include "strida's Ascend backend is for Linux, as CANN is"
#endif

#include <dlfcn.h>

#include <cstdlib>
#include <strida/core/error.hpp>
#include <string>
#include <vector>

namespace strida::detail::ascend {

inline constexpr const char* executor_name = "ascend::executor";

/// They are never closed: CANN's threads and exit handlers outlive any executor.
class libraries {
 public:
  libraries() {
    for (const char* name : {"libascendcl.so", "libacl_op_compiler.so", "libnnopbase.so"}) {
      if (!open(name)) fail_missing(name);
    }
    // Newer releases split the operators' library.
    bool has_operators = false;
    for (const char* name : {"libopapi_math.so", "libopapi_nn.so", "libopapi_cv.so", "libopapi.so"})
      has_operators = open(name) || has_operators;
    if (!has_operators) fail_missing("libopapi.so");
  }

  /// Null if no library has it. Which library has which symbol varies with the release.
  void* find(const std::string& name) const {
    for (void* handle : handles_) {
      if (void* address = dlsym(handle, name.c_str())) return address;
    }
    return nullptr;
  }

 private:
  bool open(const char* name) {
    const char* const home = std::getenv("ASCEND_HOME_PATH");
    attempts_ = home != nullptr ? "" : "ASCEND_HOME_PATH is not set; ";
    return (home != nullptr &&
            open_path(join(home, "/lib64/", name), "in $ASCEND_HOME_PATH/lib64: ")) ||
           open_path(name, "on the loader's search path: ");
  }

  bool open_path(const std::string& path, const char* where) {
    void* const handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle != nullptr) {
      handles_.push_back(handle);
    } else {
      attempts_ += join(where, dlerror(), "; ");
    }
    return handle != nullptr;
  }

  [[noreturn]] void fail_missing(const char* name) const {
    fail(executor_name, "CANN", name, join("none (", attempts_, "source CANN's set_env.sh)"));
  }

  std::vector<void*> handles_;
  std::string attempts_;  // at the last library
};

}  // namespace strida::detail::ascend
