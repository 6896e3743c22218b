#pragma once

namespace test {

/// A backend that needs hardware sets this, so that its tests are skipped without it, never passed.
inline bool (*has_device)() = nullptr;
inline constexpr int skipped_exit_code = 77;

}  // namespace test
