// Runs the example that the first argument names, on the other arguments.

#include "demo.hpp"

#include <cstdio>

int main(int argc, char** argv) {
  const auto found = example::listed().find(argc > 1 ? argv[1] : "");
  if (found != example::listed().end()) return found->second(argc - 1, argv + 1);
  std::fprintf(stderr, "usage: %s EXAMPLE ARGUMENT...\nThe examples are:", argv[0]);
  for (const auto& [name, start] : example::listed()) std::fprintf(stderr, " %s", name.c_str());
  std::fprintf(stderr, "\n");
  return 2;
}
