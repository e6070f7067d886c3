#pragma once

#include <cstddef>
#include <functional>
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
  std::string_view id{};   ///< Empty if ids are digests, whose order means nothing.
  RuleId window_turn = 0;  ///< Sorts rules that share a window, in a form that is stored.
  /// Tells if two events mean the same. Set on an earlier event that another is compared with.
  std::function<bool(const Contender&, const Contender&)> same_content{};
  /// Likewise, in a rebuild: if content that is now erased settled their tie, whether the later
  /// won.
  std::function<std::optional<bool>(const Contender&, const Contender&)> lost_to{};

  /// True if it is known to have the same content as a later event.
  [[nodiscard]] bool is_like(const Contender& later) const {
    return !erased && same_content(*this, later);
  }
};

struct Contest {
  bool wins = false;
  Reason reason = Reason::none;
};

constexpr bool go_by_arrival(Ties ties) { return ties == Ties::arrival || ties == Ties::park; }

/// For `Ties::park`: true if it has another type or other content than the holder.
bool contradicts(const Contender& event, const Contender& holder);

/// Sets a version against a watermark. `holder` is needed unless the version is above it, and is
/// not set if a batch moved the key.
Contest contend(Ties ties, const Version& version, const Contender& event, const Version& watermark,
                const std::optional<Contender>& holder);

/// Bytes that sort as versions do.
std::string place_of(const Version& version);

/// Bytes that sort ranges by their first number, an empty one ahead of the others.
std::string place_of(Numbers numbers);

/// Bytes that sort as versions and then ties do, as far as a payload's start can tell, and then
/// by arrival. So no two events have one place.
std::string place_of(const Version& version, Ties ties, const Contender& event);

}  // namespace inorder::decide
