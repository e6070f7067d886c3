#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "inorder/rule.hpp"
#include "inorder/verdict.hpp"
#include "model/state.hpp"

namespace inorder::decide {

/// An event, with all that settles a tie.
struct Contender {
  const Event* event = nullptr;
  Ordinal ordinal = 0;
  bool erased = false;
  RuleId rule = whole_event;
  std::optional<std::size_t> rule_position{};  ///< Not set if this process lacks the rule.
  std::size_t type_position = 0;
  std::string_view id{};  ///< Empty if ids are digests, whose order means nothing.
  RuleId window_turn =
      0;  ///< Sorts rules that share a window as declared, in a form that is stored.
};

struct Contest {
  bool wins = false;
  Reason reason = Reason::none;
};

/// Sets a version against a watermark. `holder` is needed unless the version is above it, and is
/// not set if a batch moved the key.
Contest contend(Ties ties, const Version& version, const Contender& event, const Version& watermark,
                const std::optional<Contender>& holder);

/// Bytes that sort as versions do.
std::string place_of(const Version& version);

/// Bytes that sort as versions and then ties do, as far as a payload's start can tell, and then
/// by arrival. So no two events have one place.
std::string place_of(const Version& version, Ties ties, const Contender& event);

}  // namespace inorder::decide
