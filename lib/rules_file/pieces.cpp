#include "pieces.hpp"

#include <utility>
#include <vector>

#include "content.hpp"
#include "text/text.hpp"

namespace inorder::rules_file {

namespace {

/// The meta field in which an element that is no event keeps its position, for a mended id.
constexpr std::string_view position_field = "[]";

}  // namespace

std::uint64_t digest_of(std::string_view text, std::uint64_t so_far) {
  for (const char c : text) {
    if (!is_blank(c)) so_far = (so_far ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  }
  return so_far;
}

PieceMaker::PieceMaker(std::shared_ptr<const Format> format, EventSplitter::Sink sink, Meta meta,
                       std::size_t most_output)
    : format_(std::move(format)),
      sink_(std::move(sink)),
      meta_(std::move(meta)),
      most_output_(most_output) {
  if (!format_->each || meta_.empty()) return;
  // Meta fields belong to the envelope, which may differ when an element comes again.
  is_repeat_ = [format = format_](const Event& event, const Event& logged) {
    return event.type == logged.type &&
           content_of(event.payload, format->each) == content_of(logged.payload, format->each);
  };
}

std::size_t PieceMaker::most_bytes() const {
  return format_->each ? format_->body_bytes : format_->limits.payload_bytes;
}

PastLimit PieceMaker::too_large() const {
  return format_->each ? PastLimit::body(most_bytes()) : PastLimit::size(most_bytes());
}

void PieceMaker::read(std::string_view json, std::int64_t line) {
  piece_.event.payload.clear();
  elements_left_ = 0;
  if (json.size() > most_bytes()) throw too_large();
  if (!format_->each || !read_elements(json, line)) read_event(json, line, std::nullopt);
}

void PieceMaker::read_event(std::string_view json, std::int64_t line,
                            std::optional<std::size_t> position) {
  piece_.event.meta = meta_;
  format_->read(json, piece_, position);
  deliver(line, {}, 0);
}

template <class Read>
void PieceMaker::or_reject(std::string_view json, std::int64_t line, Read read) {
  piece_.event.payload.clear();
  try {
    read();
  } catch (const PastLimit& limit) {
    reject(json, limit.what(), line, digest_of(json));
  } catch (const Mistake& mistake) {
    reject(valid_json().empty() ? json : valid_json(), mistake.what(), line);
  }
}

void PieceMaker::read_or_reject(std::string_view json, std::int64_t line) {
  or_reject(json, line, [&] { read(json, line); });
}

bool PieceMaker::read_elements(std::string_view body, std::int64_t line) {
  // A first pass finds what is wrong with the body as a whole, before any element is delivered.
  std::size_t count = 0;
  std::size_t bytes = 0;
  const auto measure = [&](const std::vector<std::string_view>& parts) {
    if (count++ == 0) {
      Fields none;
      const std::string envelope = std::string(parts.front()).append("[]").append(parts.back());
      read_object(envelope, Paths(), format_->depth, none);
    }
    for (const std::string_view part : parts) bytes += part.size();
    if (bytes <= most_output_) return;
    throw PastLimit("with the envelope repeated in each, the body's events are too large for",
                    format_->body_bytes, "body_bytes");
  };
  if (!format_->each->split(body, measure)) return false;

  std::string json;
  std::size_t position = 0;
  return format_->each->split(body, [&](const std::vector<std::string_view>& parts) {
    json.clear();
    for (const std::string_view part : parts) json += part;
    elements_left_ = count - position - 1;
    position_ = position++;
    or_reject(json, line, [&] { read_event(json, line, position_); });
    position_.reset();
  });
}

void PieceMaker::reject(std::string_view text, std::string why, std::int64_t line,
                        std::uint64_t digest) {
  // Only text that was read as far as its id is still in the piece, with its type.
  const bool has_type = text.data() == piece_.event.payload.data();
  piece_.event = {.type = has_type ? piece_.event.type : "",
                  .payload = std::string(trimmed(digest != 0 ? clip(text, kept_bytes) : text)),
                  .meta = meta_};
  if (position_) piece_.event.meta.emplace(position_field, std::to_string(*position_));
  deliver(line, std::move(why), digest);
}

void PieceMaker::deliver(std::int64_t line, std::string fault, std::uint64_t digest) {
  last_was_rejected_ = !fault.empty();
  piece_.line = line;
  piece_.fault = std::move(fault);
  piece_.digest = digest;
  piece_.more = elements_left_ > 0;
  piece_.is_row = makes_rows_;
  piece_.is_repeat = is_repeat_;
  sink_(piece_);
}

std::vector<Event> read_stored(const std::shared_ptr<const Format>& format, const Event& stored) {
  const std::size_t size = stored.payload.size();
  // It is clipped at the end of a character, and then trimmed.
  if (size <= kept_bytes && size > kept_bytes - 8 && !is_json(stored.payload, deepest_json)) {
    throw Mistake("it is not JSON, or only its first kilobyte was kept: send it again");
  }
  std::vector<Event> events;
  std::string fault;
  const auto keep = [&](Piece& piece) {
    if (fault.empty()) fault = piece.fault;
    events.push_back(std::move(piece.event));
  };
  Meta meta = stored.meta;
  const auto position = meta.extract(std::string(position_field));
  PieceMaker pieces(format, keep, std::move(meta), format->body_bytes);
  if (position) {
    pieces.read_event(stored.payload, 1, std::stoul(position.mapped()));
  } else {
    pieces.read(stored.payload, 1);
  }
  if (!fault.empty()) throw Mistake(fault);
  return events;
}

}  // namespace inorder::rules_file
