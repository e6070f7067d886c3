#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "inorder/batch.hpp"
#include "inorder/event.hpp"
#include "inorder/result.hpp"

namespace inorder {

namespace rules_file {
class Fields;
struct Format;
}  // namespace rules_file

/// Where a rules file finds an event's type and id, and its limits. Any thread may use it.
class EventFormat {
 public:
  explicit EventFormat(std::shared_ptr<const rules_file::Format> format)
      : format_(std::move(format)) {}

  /// Makes an event of one JSON object. The payload is the text less the white space between
  /// tokens. The error says why the text is not an event: give both to `Batch::reject`.
  [[nodiscard]] Result<Event> read(std::string_view json) const;

 private:
  friend class EventSplitter;
  std::shared_ptr<const rules_file::Format> format_;
};

/// One piece of input: an event, or text that is not one.
struct Piece {
  Event event{};             ///< With a fault, only the payload is set: the text, or its start.
  std::string fault{};       ///< Why it is not an event. Empty if it is one.
  std::uint64_t digest = 0;  ///< A hash of the whole text, if the payload is only its start.
  std::int64_t line = 0;     ///< Where it begins, from 1.

  /// What was parsed, so that the rules need not parse it again. Dropping it changes no result.
  std::shared_ptr<rules_file::Fields> fields{};

  /// Ingests the event, or logs the text as invalid.
  Admission add_to(Batch& batch) const;
};

/// Cuts one stream of bytes into events: JSON Lines, objects one after another, or arrays of them.
/// The pieces do not depend on where the chunks end, and memory is bounded by the size limit.
class EventSplitter {
 public:
  /// Gets each piece once its end is known. It may move from the piece, or swap with it.
  using Sink = std::function<void(Piece&)>;

  EventSplitter(const EventFormat& format, Sink sink);
  EventSplitter(EventSplitter&&) noexcept;
  EventSplitter& operator=(EventSplitter&&) noexcept;
  ~EventSplitter();

  /// Takes the next bytes. Fails, before any piece, if the stream is not text in UTF-8 at all.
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
