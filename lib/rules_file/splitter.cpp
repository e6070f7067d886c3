// The public ways to turn bytes into events: a stream, or one body.

#include <exception>
#include <utility>

#include "inorder/json_input.hpp"
#include "input_start.hpp"
#include "os/files.hpp"
#include "pieces.hpp"
#include "text/text.hpp"

namespace inorder {

namespace {

/// A stream's events are not held together, so they may come to this many times `body_bytes`.
constexpr std::size_t stream_expansion = 16;

void refuse_input(std::string_view why) {
  if (!why.empty()) throw Exception(Code::io, std::string(why));
}

struct EnoughEvents : std::exception {};

void read_json_body(std::string_view bytes, rules_file::PieceMaker& pieces) {
  const std::size_t most = pieces.format().body_bytes;
  if (bytes.size() > most) refuse_input(rules_file::PastLimit::body(most).what());
  refuse_input(rules_file::why_not_json(bytes));
  const auto splitter = json_splitter(pieces);
  splitter->feed(bytes);
  splitter->finish();
}

void read_message(std::string_view bytes, rules_file::PieceMaker& pieces) {
  using namespace rules_file;
  take(bytes, byte_order_mark);
  const std::string_view text = trimmed(bytes);
  // A broken object is a fault to be seen, not a value.
  if (text.starts_with('{') || text.size() > pieces.most_bytes()) {
    return pieces.read_or_reject(text, 1);
  }
  if (!is_text(text)) return pieces.reject(bytes, "the message is not text in UTF-8", 1);
  std::string json = R"({"value":)";
  if (is_json(text, pieces.format().depth)) {
    json += text;
  } else {
    append_json_string(json, text);
  }
  pieces.read_or_reject(json += '}', 1);
}

}  // namespace

/// Holds the first bytes until they show what the stream is.
class EventSplitter::Impl {
 public:
  Impl(const std::shared_ptr<const rules_file::Format>& format, Sink sink, InputKind kind)
      : pieces_(format, std::move(sink), {}, format->body_bytes * stream_expansion),
        is_table_(kind == InputKind::table),
        splitter_(is_table_ ? table_splitter(pieces_) : json_splitter(pieces_)) {}

  void feed(std::string_view bytes) {
    if (!begun_) {
      const std::string_view more = bytes.substr(0, rules_file::start_bytes - start_.size());
      start_ += more;
      bytes.remove_prefix(more.size());
      if (!has_seen_enough()) return;
      begin();
    }
    splitter_->feed(bytes);
  }

  void pause() {
    if (!begun_ && start_.find_first_of("}\n") != std::string::npos &&
        (is_table_ || !rules_file::may_be_lone_header(start_))) {
      begin();
    }
    splitter_->pause();
  }

  void finish() {
    if (!begun_) begin();
    splitter_->finish();
  }

  [[nodiscard]] bool is_mid_event() const {
    return begun_ ? splitter_->is_mid_event() : !start_.empty();
  }

 private:
  [[nodiscard]] bool has_seen_enough() const {
    if (start_.size() == rules_file::start_bytes) return true;
    const bool may_be_binary = start_.size() < 4 || start_.find('\0') != std::string::npos ||
                               rules_file::may_be_file_name(start_);
    if (may_be_binary) return false;
    return is_table_ ? start_.find('\n') != std::string::npos : rules_file::has_json_line(start_);
  }

  void begin() {
    refuse_input(is_table_ ? rules_file::why_not_text(start_) : rules_file::why_not_json(start_));
    begun_ = true;
    splitter_->feed(start_);
  }

  rules_file::PieceMaker pieces_;
  bool is_table_;
  std::unique_ptr<rules_file::Splitter> splitter_;
  std::string start_;
  bool begun_ = false;
};

EventSplitter::EventSplitter(const EventFormat& format, Sink sink, InputKind kind)
    : impl_(std::make_unique<Impl>(format.format_, std::move(sink), kind)) {}
EventSplitter::EventSplitter(EventSplitter&&) noexcept = default;
EventSplitter& EventSplitter::operator=(EventSplitter&&) noexcept = default;
EventSplitter::~EventSplitter() = default;

Result<> EventSplitter::feed(std::string_view bytes) {
  return attempt([&] { impl_->feed(bytes); });
}

Result<> EventSplitter::pause() {
  return attempt([&] { impl_->pause(); });
}

Result<> EventSplitter::finish() {
  return attempt([&] { impl_->finish(); });
}

bool EventSplitter::is_mid_event() const { return impl_->is_mid_event(); }

Result<std::vector<Piece>> EventFormat::read_body(std::string_view bytes, const Meta& meta,
                                                  BodyKind kind, std::size_t most_events) const {
  return attempt([&] {
    std::vector<Piece> all;
    std::size_t held = 0;
    const auto keep = [&](Piece& piece) {
      held += piece.event.payload.size();
      for (const auto& [name, value] : meta) held += name.size() + value.size();
      if (held > 2 * body_bytes() + rules_file::start_bytes) {
        refuse_input(rules_file::PastLimit::body(body_bytes()).what());
      }
      // Parsed fields would double the memory of a large body.
      if (held > rules_file::large_event) piece.fields.reset();
      all.push_back(std::move(piece));
      if (all.size() > most_events) throw EnoughEvents();
    };
    rules_file::PieceMaker pieces(format_, keep, meta, format_->body_bytes);
    try {
      kind == BodyKind::message ? read_message(bytes, pieces) : read_json_body(bytes, pieces);
    } catch (const EnoughEvents&) {
      all.back().more = false;
    }
    return all;
  });
}

std::size_t EventFormat::body_bytes() const { return format_->body_bytes; }

InputKind input_kind_of(const std::filesystem::path& file) {
  const std::string ending = rules_file::lower_case(os::utf8(file.extension()));
  return ending == ".csv" || ending == ".tsv" ? InputKind::table : InputKind::json;
}

Result<> check_json_start(std::string_view first_bytes) {
  return attempt([&] { refuse_input(rules_file::why_not_json(first_bytes)); });
}

}  // namespace inorder
