#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "fields.hpp"
#include "inorder/json_input.hpp"
#include "inorder/options.hpp"
#include "template.hpp"

namespace inorder::rules_file {

/// All that a rules file reads from JSON. It does not change once the file is loaded.
struct Format {
  Format();

  /// Fills in the piece's event and fields, or throws a `Mistake`. If the text was valid JSON, the
  /// payload is set even so.
  void read(std::string_view json, Piece& piece) const;

  /// The fields of an event. An event is parsed once, however many rules and handlers ask in turn,
  /// and not at all while `Piece::add_to` ingests it. Throws a `Mistake`.
  [[nodiscard]] std::shared_ptr<const Fields> fields_of(const Event& event) const;

  std::uint64_t serial;
  Paths paths{};
  Template type;
  std::optional<Template> id{};
  Limits limits{};
  std::size_t depth = 1000;
};

}  // namespace inorder::rules_file
