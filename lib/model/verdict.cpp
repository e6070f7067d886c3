#include "inorder/verdict.hpp"

#include <algorithm>

namespace inorder {
namespace {

constexpr std::array<std::string_view, all_verdicts.size()> verdict_words{
    "applied", "stale", "waiting", "delayed", "parked", "discarded", "unhandled"};

constexpr std::array<std::string_view, 15> reason_words{
    "",    "tie",    "timeout", "late",  "older", "deleted", "repeat",  "after",
    "gap", "window", "future",  "retry", "error", "invalid", "conflict"};

}  // namespace

std::string_view to_string(Verdict verdict) {
  return verdict_words.at(static_cast<std::size_t>(verdict));
}

std::string_view to_string(Reason reason) {
  return reason_words.at(static_cast<std::size_t>(reason));
}

std::optional<Reason> reason_named(std::string_view word) {
  const auto* found = std::ranges::find(reason_words, word);
  if (word.empty() || found == reason_words.end()) return std::nullopt;
  return static_cast<Reason>(found - reason_words.begin());
}

}  // namespace inorder
