// Stands in for libFuzzer: runs a target on each line of a file of seeds, in which `␤` is a
// newline.

#include <fstream>
#include <string>

#include "target.hpp"

int main(int argc, char** argv) {
  std::ifstream seeds(argc == 2 ? argv[1] : "");
  int count = 0;
  for (std::string seed; std::getline(seeds, seed); ++count) {
    constexpr std::string_view newline = "␤";
    for (std::size_t at = 0; (at = seed.find(newline, at)) != std::string::npos;) {
      seed.replace(at, newline.size(), "\n");
    }
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(seed.data()), seed.size());
  }
  inorder::fuzz::require(count > 0, "the one argument is a file of seeds");
}
