#include "inorder/receipt.hpp"

#include <algorithm>

namespace inorder {

void Changes::add(const Change& change) {
  const auto rule =
      static_cast<std::size_t>(std::ranges::find(rules_, change.rule) - rules_.begin());
  if (rule == rules_.size()) rules_.emplace_back(change.rule);
  packed_.push_back({change.ordinal, static_cast<std::uint32_t>(rule), change.verdict,
                     change.reason, change.was});
  ++counts_[change.verdict];
}

void Changes::for_each(const std::function<void(const Change&)>& visit) const {
  for (const Packed& each : packed_) {
    visit({each.ordinal, rules_[each.rule], each.verdict, each.reason, each.was});
  }
}

}  // namespace inorder
