#include "storage/state.hpp"

#include <algorithm>
#include <array>

#include "storage/columns.hpp"

namespace inorder::storage {
namespace {

struct Field {
  std::string_view name;
  std::int64_t State::* member;
};

constexpr auto fields = std::to_array<Field>({
    {"seed", &State::seed},
    {"format_1_through", &State::format_1_through},
    {"ids_through", &State::ids_through},
    {"keys_through", &State::keys_through},
    {"indexed_through", &State::indexed_through},
    {"step_floor", &State::step_floor},
    {"resets", &State::resets},
    {"pruned", &State::pruned},
    {"forgotten_through", &State::forgotten_through},
    {"dropped", &State::dropped},
    {"ordinal_floor", &State::ordinal_floor},
    {"is_pruning", &State::is_pruning},
    {"names_have_strays", &State::names_have_strays},
    {"prune_cursor", &State::prune_cursor},
    {"pruned_at", &State::pruned_at},
    {"clock_seen", &State::clock_seen},
    {"times_through", &State::times_through},
    {"dip_ends_at", &State::dip_ends_at},
    {"erasures", &State::erasures},
    {"erasures_copied", &State::erasures_copied},
    {"erasures_finished", &State::erasures_finished},
    {"schema_version", &State::schema_version},
    {"log_has_strays", &State::log_has_strays},
    {"pending_has_strays", &State::pending_has_strays},
});

}  // namespace

void State::load() {
  saved_.assign(fields.size(), 0);
  for (db::Rows rows = db_.query("SELECT name, value FROM inorder_values"); rows.next();) {
    const auto field = std::ranges::find(fields, rows.text(0), &Field::name);
    if (field != fields.end()) saved_[field - fields.begin()] = rows.integer(1);
  }
  for (std::size_t at = 0; at < fields.size(); ++at) this->*fields[at].member = saved_[at];
  if (seed == 0) damaged("the seed of its fingerprints is missing from inorder_values");
}

void State::save() {
  for (std::size_t at = 0; at < fields.size(); ++at) {
    const std::int64_t value = this->*fields[at].member;
    if (std::exchange(saved_[at], value) != value) put(fields[at].name, value);
  }
}

std::optional<std::int64_t> State::find(std::string_view name) {
  return db_.number("SELECT value FROM inorder_values WHERE name = ?", name);
}

void State::put(std::string_view name, std::int64_t value) {
  db_.run("REPLACE INTO inorder_values VALUES (?, ?)", name, value);
}

}  // namespace inorder::storage
