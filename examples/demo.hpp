#pragma once

// The examples that are joined into the program `demo`.

#include <map>
#include <string>

namespace example {

using entry_point = int (*)(int argc, char** argv);

inline std::map<std::string, entry_point>& listed() {
  static std::map<std::string, entry_point> by_name;
  return by_name;
}

struct listing {
  listing(const char* name, entry_point start) { listed()[name] = start; }
};

}  // namespace example
