#include "terms.hpp"

#include <algorithm>
#include <optional>

#include "decimal.hpp"
#include "json.hpp"
#include "time.hpp"
#include "words.hpp"

namespace inorder::rules_file {

namespace {

/// Protocol Buffers leave out a member that is zero, and write 64-bit numbers as strings.
Time protobuf_time(Value object) {
  std::optional<std::int64_t> seconds;
  std::optional<std::int64_t> nanos;
  bool fits = true;
  for_each_in(object, [&](std::string_view name, Value value) {
    std::optional<std::int64_t>& member = name == "seconds" ? seconds : nanos;
    member = whole_number(value.text);
    fits = fits && member && (name == "seconds" || name == "nanos");
  });
  if (!fits || (!seconds && !nanos)) {
    throw Mistake(R"(an object must be {"seconds": ..., "nanos": ...}, in whole numbers)");
  }
  if (nanos && (*nanos < 0 || *nanos > 999'999'999)) {
    throw Mistake("nanos must be from 0 to 999999999");
  }
  return time_at(seconds.value_or(0), nanos.value_or(0));
}

std::int64_t time_term(const Field& field, Value value) {
  try {
    const Time time = value.kind == Kind::object ? protobuf_time(value) : read_time(value.text);
    return time.time_since_epoch().count();
  } catch (const Mistake& mistake) {
    field.refuse(value, std::string(", which is not a time: ") + mistake.what());
  }
}

std::int64_t plain_term(const Terms& terms, const Field& field, Value value) {
  const auto word = std::ranges::find(terms.rank, value.text);
  if (word != terms.rank.end()) return word - terms.rank.begin();
  // If no other term can be the ranked one, a number here would be compared with places in `rank`.
  const bool must_be_word =
      !terms.rank.empty() && terms.fields.size() == (terms.first_is_time ? 2 : 1);
  if (const auto number = whole_number(value.text); number && !must_be_word) return *number;
  if (terms.rank.empty()) field.refuse(value, ", which is not a whole number within 64 bits");
  field.refuse(value, ", which is not in the rule's rank: " + excerpt(one_of(terms.rank)));
}

}  // namespace

Version Terms::read(const Fields& values) const {
  Version version;
  for (const Field& field : fields) {
    const Value value = values[field];
    if (value.is_nothing() && field.optional) {
      version.push_back(INT64_MIN);
    } else if (value.is_nothing() || value.text.empty()) {
      field.refuse(value, "");
    } else if (first_is_time && version.empty()) {
      version.push_back(time_term(field, value));
    } else {
      version.push_back(plain_term(*this, field, value));
    }
  }
  return version;
}

}  // namespace inorder::rules_file
