#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "inorder/batch.hpp"
#include "inorder/event.hpp"
#include "inorder/result.hpp"

namespace inorder {

/// The type of a body that has no element for `each`, if its type would be read from an element.
inline constexpr std::string_view type_without_elements = "(no elements)";

namespace rules_file {
class Fields;
struct Format;
}  // namespace rules_file

struct Piece;

/// The type of `Event::meta`.
using Meta = std::map<std::string, std::string, std::less<>>;

enum class BodyKind : std::uint8_t {
  json,     ///< JSON Lines, objects one after another, or arrays of them.
  message,  ///< One value. Any but an object, such as `21.5` or `ON`, becomes `{"value": ...}`.
};

enum class InputKind : std::uint8_t {
  json,
  table,  ///< CSV or TSV. Each row below the header becomes a JSON object.
};

/// `table` for a name that ends in `.csv` or `.tsv`.
InputKind input_kind_of(const std::filesystem::path& file);

/// Fails, with a hint, if input that starts so is plainly not JSON: a table, UTF-16 or an archive.
/// It looks at the first 4 KiB.
Result<> check_json_start(std::string_view first_bytes);

/// Where a rules file finds an event's type and id, and its limits. Any thread may use it.
class EventFormat {
 public:
  explicit EventFormat(std::shared_ptr<const rules_file::Format> format)
      : format_(std::move(format)) {}

  /// Makes an event of one JSON object. The payload is the text less the white space between
  /// tokens. The error says why the text is not an event: give both to `Batch::reject`.
  /// It does not split a body by `[events] each`: `read_body` does.
  [[nodiscard]] Result<Event> read(std::string_view json) const;

  /// The events of one request or message, each with these meta fields, and split by
  /// `[events] each`. Fails if the body is plainly not JSON, or if it or its events together are
  /// too large for `body_bytes`. It stops at the first piece past `most_events`.
  [[nodiscard]] Result<std::vector<Piece>> read_body(std::string_view bytes, const Meta& meta = {},
                                                     BodyKind kind = BodyKind::json,
                                                     std::size_t most_events = SIZE_MAX) const;
  [[nodiscard]] std::size_t body_bytes() const;

 private:
  friend class EventSplitter;
  std::shared_ptr<const rules_file::Format> format_;
};

/// One piece of input: an event, or text that is not one.
struct Piece {
  Event event{};             ///< With a fault: the text or its start, and its type if it has one.
  std::string fault{};       ///< Why it is not an event. Empty if it is one.
  std::uint64_t digest = 0;  ///< A hash of the whole text, if the payload is only its start.
  std::int64_t line = 0;     ///< Where it begins, from 1.

  /// What was parsed, so that the rules need not parse it again. Dropping it changes no result.
  std::shared_ptr<rules_file::Fields> fields{};

  bool more = false;    ///< Further elements of the same body follow.
  bool is_row = false;  ///< It is from a table, so its id alone says whether it is new.

  /// If set, says whether the logged event with this id is this one, though their content differs.
  std::function<bool(const Event& event, const Event& logged)> is_repeat{};

  /// Ingests the event, or logs the text as invalid.
  Admission add_to(Batch& batch) const;
};

/// Cuts one stream of bytes into events: JSON Lines, objects one after another, arrays of them, or
/// a table. The pieces do not depend on where the chunks end, and memory is bounded by the size
/// limit.
class EventSplitter {
 public:
  /// Gets each piece once its end is known. It may move from the piece, or swap with it.
  using Sink = std::function<void(Piece&)>;

  EventSplitter(const EventFormat& format, Sink sink, InputKind kind = InputKind::json);
  EventSplitter(EventSplitter&&) noexcept;
  EventSplitter& operator=(EventSplitter&&) noexcept;
  ~EventSplitter();

  /// Takes the next bytes. Fails, before any piece, if the stream is plainly not of its kind, or is
  /// a table without the header that the rules need.
  Result<> feed(std::string_view bytes);

  /// Says that no more bytes will come for a while. Gives up waiting for the end of a line after a
  /// whole event, and for the end of an event whose line was plainly cut short.
  Result<> pause();

  /// Ends the stream. What was cut short becomes a piece with a fault.
  Result<> finish();

  /// Whether it holds bytes that are not yet in a piece.
  [[nodiscard]] bool is_mid_event() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace inorder
