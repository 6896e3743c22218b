#pragma once

#if defined(_WIN32)
#include <windows.h>
#else
#include <dlfcn.h>
#endif

#include <stdexcept>

namespace strida::runtime::onnx {

/// Keeps this library in the process for good. ONNX Runtime holds pointers into it for longer than
/// it holds it open, and only ELF has a linker's flag for this.
inline void stay_loaded() {
  static const char inside = 0;
#if defined(_WIN32)
  HMODULE self = nullptr;
  const bool pinned =
      GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                         &inside, &self) != 0;
#else
  Dl_info self{};
  const bool pinned = dladdr(&inside, &self) != 0 &&
                      dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) != nullptr;
#endif
  if (!pinned) throw std::runtime_error("strida's library cannot keep itself loaded");
}

}  // namespace strida::runtime::onnx
