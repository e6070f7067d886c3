#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "each.hpp"
#include "fields.hpp"
#include "inorder/json_input.hpp"
#include "inorder/options.hpp"
#include "sql_text.hpp"
#include "template.hpp"

namespace inorder::rules_file {

class Expression;

/// One entry of `[fields]`.
struct ComputedField {
  Slot slot = Paths::root;
  std::shared_ptr<const Expression> expression{};
  std::vector<Binding> bindings{};
};

/// All that a rules file reads from JSON. It does not change once the file is loaded.
struct Format {
  Format();

  /// Fills in the piece's event, whose `meta` is set already, and its fields, or throws a
  /// `Mistake`. If the text was valid JSON, the payload is set even so. `position` is the place of
  /// an element in its body.
  void read(std::string_view json, Piece& piece, std::optional<std::size_t> position = {}) const;

  /// The fields of an event. An event is parsed once, however many rules and handlers ask in turn,
  /// and not at all while `Piece::add_to` ingests it. Throws a `Mistake`.
  [[nodiscard]] std::shared_ptr<const Fields> fields_of(const Event& event) const;

  /// Adds a computed field's value, or its fault, to the fields that it is computed from.
  void compute(const ComputedField& field, Fields& fields) const;

  std::uint64_t serial;
  Paths paths{};
  std::vector<ComputedField> computed{};  ///< Each after those that it uses.
  std::optional<Template> type{};
  std::optional<Template> id{};
  std::optional<Each> each{};
  bool id_needs_position = false;  ///< The id reads nothing of the element.

  /// The header of a table must have all the columns of one of these.
  std::vector<std::set<std::string>> headers{};

  Limits limits{};
  std::size_t depth = 1000;
  std::size_t body_bytes = std::size_t{64} << 20;

 private:
  void read_fields(std::string_view json, const Meta& meta, Fields& fields) const;
};

}  // namespace inorder::rules_file
