#include "seed_reader.hpp"

#include <algorithm>
#include <optional>
#include <string_view>
#include <variant>

#include "expression.hpp"
#include "json.hpp"
#include "os/per_thread.hpp"
#include "words.hpp"

namespace inorder::rules_file {

namespace {

/// The path of a field, as it was written.
std::string_view bare_name(const Field& field) {
  std::string_view name =
      trimmed(std::string_view(field.written).substr(1, field.written.size() - 2));
  if (field.optional) name.remove_suffix(1);
  return name;
}

/// SQL's names are the same in any letter case, but an exact one comes first.
std::optional<std::string> column_called(std::string_view name,
                                         const std::vector<std::string>& columns) {
  auto found = std::ranges::find(columns, name);
  if (found == columns.end()) found = std::ranges::find(columns, lower_case(name), lower_case);
  if (found == columns.end()) return std::nullopt;
  if (std::ranges::count(columns, *found) > 1) {
    throw Mistake("it has two columns called " + quote(*found) + ": select only one");
  }
  return *found;
}

Value cell_value(const Row::Cell& cell, std::string& spare) {
  if (const auto* text = std::get_if<std::string>(&cell)) return {Kind::string, *text};
  if (const auto* real = std::get_if<double>(&cell))
    return {Kind::number, spare = real_as_json(*real)};
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) {
    return {Kind::number, spare = std::to_string(*whole)};
  }
  return {Kind::null, "null"};
}

}  // namespace

const ComputedField* SeedReader::computed_for(Slot slot) const {
  const Format& format = *rule_->format;
  const auto found =
      std::ranges::find(format.computed, format.paths.top(slot), &ComputedField::slot);
  return found == format.computed.end() ? nullptr : &*found;
}

bool SeedReader::supply(const Field& field, const std::vector<std::string>& columns,
                        Plan& plan) const {
  const Paths& paths = rule_->format->paths;
  const ComputedField* computed = computed_for(field.slot);
  const auto is_own_member = [&](const Binding& input) {
    return input.source == Binding::Source::field &&
           paths.name(paths.top(input.field.slot)) == paths.name(computed->slot);
  };
  // With `to = "lower({to})"`, a column `to` is the member, and is lowered as an event's would be.
  if (computed == nullptr || std::ranges::none_of(computed->bindings, is_own_member)) {
    std::string_view written = bare_name(field);
    for (Slot slot = field.slot; slot != Paths::root; slot = paths.parent(slot)) {
      std::optional<std::string> column = column_called(written, columns);
      if (!column) column = column_called(paths.dotted_name(slot), columns);
      if (column) {
        plan.columns.emplace(slot, *column);
        return true;
      }
      const std::size_t dot = written.starts_with('/') ? std::string::npos : written.rfind('.');
      written = written.substr(0, dot == std::string::npos ? 0 : dot);
    }
  }
  if (computed == nullptr) return false;
  if (plan.computed.contains(computed->slot)) return true;
  Plan with_inputs = plan;
  for (const Binding& input : computed->bindings) {
    if (input.source != Binding::Source::field) return false;
    if (!supply(input.field, columns, with_inputs) && !input.field.optional) return false;
  }
  plan = std::move(with_inputs);
  plan.computed.insert(computed->slot);
  return true;
}

void SeedReader::match(const std::vector<std::string>& columns) {
  // The watermark of a range is its last number.
  const bool has_last =
      rule_->through && supply(rule_->through->list.front().field, columns, plan_);
  terms_ = has_last ? &*rule_->through : &rule_->terms;
  std::vector<Field> needed = rule_->key->fields();
  for (const Term& term : terms_->list) needed.push_back(term.field);
  for (const Field& field : needed) {
    if (supply(field, columns, plan_) || field.optional) continue;
    const std::string name(bare_name(field));
    const bool is_word = name.find_first_of("./- ") == std::string::npos;
    throw Mistake("it has no column for " + field.written + ": name one so, with AS " +
                  (is_word ? name : quote(name)) +
                  (computed_for(field.slot) != nullptr
                       ? ", or give a column for each field that it is computed from"
                       : ""));
  }
}

SeededKey SeedReader::read(const Row& row, const std::vector<std::string>& columns) const {
  const Format& format = *rule_->format;
  thread_local os::PerThread<Fields> kept;
  Fields& fields = kept.get();
  fields.clear();
  std::string spare;
  for (const auto& [slot, name] : plan_.columns) {
    const auto at = static_cast<std::size_t>(std::ranges::find(columns, name) - columns.begin());
    if (at == columns.size()) throw Mistake("it has no column " + quote(name));
    add_value(slot, cell_value(row.cells()[at], spare), format.paths, format.depth, fields);
  }
  for (const ComputedField& field : format.computed) {
    if (plan_.computed.contains(field.slot)) format.compute(field, fields);
  }
  SeededKey seeded;
  try {
    rule_->key->build(fields, seeded.key);
    seeded.version = terms_->read(fields, format.limits);
  } catch (const Mistake& mistake) {
    throw Mistake(std::string(mistake.what()) + " (leave such rows out with WHERE)");
  }
  return seeded;
}

}  // namespace inorder::rules_file
