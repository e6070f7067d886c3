#pragma once

// The same three jobs with the library, on default settings.

#include <filesystem>

#include "inorder/store.hpp"
#include "load.hpp"

namespace inorder::bench {

/// Starts a rule on `Message`.
RuleBuilder<Message> rule_on(Rules& rules, const std::string& type);
std::function<void(Transaction&, const Message&)> handler_of(std::string_view type);

inline auto under(const char* prefix) {
  return [prefix](const Message& message) { return key(prefix, message.thing); };
}

inline auto time_of(const Message& message) {
  return std::chrono::sys_time<std::chrono::milliseconds>(
      std::chrono::milliseconds(message.number));
}

Rules rules_for_all_jobs();
Store open_store(const std::filesystem::path& file, Rules rules = rules_for_all_jobs());

/// Writes the same rules as a rules file in this folder, and returns its name.
std::string write_rules_file(const std::filesystem::path& folder);

}  // namespace inorder::bench
