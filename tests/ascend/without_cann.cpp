#include <cstdlib>

#include "support/checks.hpp"

namespace test {
namespace {

TEST_CASE("ascend: without CANN, the error says what is missing and where it was sought") {
  setenv("ASCEND_HOME_PATH", "/no such folder", 1);
  check_error([] { executor(); },
              {"libascendcl.so", "/no such folder/lib64/libascendcl.so", "search path"});
  unsetenv("ASCEND_HOME_PATH");
  check_error([] { executor(); }, {"libascendcl.so", "ASCEND_HOME_PATH is not set"});
}

}  // namespace
}  // namespace test
