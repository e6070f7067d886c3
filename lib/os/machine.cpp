#include "os/machine.hpp"

#ifndef _WIN32
#include <unistd.h>
#endif

#include <array>
#include <cstdlib>
#include <fstream>

namespace inorder::os {

std::string machine_name() {
#ifdef _WIN32
  const char* name = std::getenv("COMPUTERNAME");
  return name != nullptr ? name : "";
#else
  std::array<char, 256> name{};
  if (gethostname(name.data(), name.size() - 1) != 0) name.front() = '\0';
  std::string id;
  std::ifstream("/etc/machine-id") >> id;
  return name.data() + (id.empty() ? "" : " (" + id.substr(0, 8) + ")");  // The whole is a secret.
#endif
}

}  // namespace inorder::os
