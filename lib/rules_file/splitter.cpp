// Finds where each event of a stream begins and ends. Whether it is JSON is for the parser to say.
//
// A line that is one whole event goes straight to the parser. Anything else is followed byte by
// byte, counting brackets outside strings, as a *stretch*.
//
// The hard case is a line cut short: `{"a":` and the event below it read as one unfinished object.
// So a stretch notes the first of its later lines that looks like a fresh start, by its
// indentation. If the stretch turns out well, that was a nested value. If not, the stretch ends
// there, and the rest is scanned once more, this time ending a stretch at every fresh start. No
// byte is scanned more than twice, and the nested objects of a broken, indented event never pass
// for events.

#include <algorithm>
#include <optional>
#include <utility>

#include "format.hpp"
#include "inorder/json_input.hpp"
#include "json.hpp"
#include "stretch.hpp"
#include "words.hpp"

namespace inorder {

using namespace rules_file;
using namespace splitting;

namespace {

constexpr std::size_t kept_bytes = 1024;
constexpr std::size_t signature_bytes = 16;
constexpr std::size_t longest_opening = 4096;
constexpr std::size_t longest_whole_line = 1 << 16;  // A file may have no `\n` at all.
constexpr char record_separator = '\x1E';            // RFC 7464 puts one before each JSON text.

}  // namespace

class EventSplitter::Impl {
 public:
  Impl(std::shared_ptr<const Format> format, Sink sink)
      : format_(std::move(format)), sink_(std::move(sink)) {}

  void feed(std::string_view bytes) {
    if (!begun_) {
      const std::string_view more = bytes.substr(0, signature_bytes - signature_.size());
      signature_ += more;
      bytes.remove_prefix(more.size());
      const bool has_line = signature_.size() >= 4 && signature_.find('\n') != std::string::npos;
      if (signature_.size() < signature_bytes && !has_line) return;
      begin();
    }
    scan(bytes);
  }

  void pause() {
    if (!begun_ && signature_.find_first_of("}\n") != std::string::npos) begin();
    const bool neighbour_is_held = state_ == State::value && stretch_.restart > 0 &&
                                   stretch_.line_starts_event && stretch_.last == '}';
    if (position_.in_margin && !stretch_.pretty && (neighbour_is_held || state_ == State::broken)) {
      give_up();
    }
    if (state_ == State::closed) complete();
  }

  void finish() {
    if (!begun_) begin();
    if (state_ == State::opening) open_array();
    const bool was_inside = state_ != State::between && state_ != State::closed;
    while (state_ != State::between) state_ == State::closed ? complete() : give_up();
    if (std::exchange(in_array_, false) && !was_inside) {
      stretch_.start = position_;
      reject("[", "the input is cut short: its array has no closing ]");
    }
  }

  [[nodiscard]] bool is_mid_event() const {
    return begun_ ? state_ != State::between : !signature_.empty();
  }

 private:
  void begin() {
    const std::string_view why = why_not_text(signature_);
    if (!why.empty()) throw Exception(Code::io, std::string(why));
    begun_ = true;
    scan(signature_);
  }

  void scan(std::string_view bytes) {
    while (!bytes.empty()) {
      if (state_ == State::between && take_whole_line(bytes)) continue;
      if (state_ == State::value && stretch_.in_string && take_plain_run(bytes)) continue;
      if (step(bytes.front())) {
        position_.pass(bytes.front());
        bytes.remove_prefix(1);
      }
    }
  }

  bool take_whole_line(std::string_view& bytes) {
    if (bytes.front() != '{' || !position_.in_margin || in_array_) return false;
    const std::size_t end = bytes.substr(0, longest_whole_line).find('\n');
    if (end == std::string_view::npos) return false;
    const std::string_view line = trimmed(bytes.substr(0, end));
    if (!line.ends_with('}') || line.find('\r') != std::string_view::npos) return false;
    if (last_failed_) return false;  // A stream of bad lines should not be parsed twice.
    try {
      format_->read(line, piece_);
    } catch (const Mistake&) {
      return false;
    }
    saw_object_ = true;
    deliver(position_.line, {}, 0);
    position_.pass('}');
    bytes.remove_prefix(line.size());
    return true;
  }

  bool take_plain_run(std::string_view& bytes) {
    if (stretch_.escaped) return false;
    const auto ends_run = [](char c) { return c == '"' || c == '\\' || is_line_break(c); };
    const std::string_view room = bytes.substr(0, stretch_.excess.empty() ? spare() : bytes.size());
    const std::string_view run(room.begin(), std::ranges::find_if(room, ends_run));
    hold(run);
    bytes.remove_prefix(run.size());
    return !run.empty();
  }

  /// Returns false if the state has changed, and the byte must be offered again.
  bool step(char c) {
    switch (state_) {
      case State::between:
        return step_between(c);
      case State::opening:
        return step_opening(c);
      case State::closed:
        return step_closed(c);
      case State::junk:
        return step_junk(c);
      default:
        return step_value(c);
    }
  }

  bool step_between(char c) {
    if (is_blank(c) || c == ',' || c == record_separator) return true;
    if (c == ']' && in_array_) {
      in_array_ = false;
      return true;
    }
    stretch_.start = position_;
    if (c == '{' || in_array_) {
      saw_object_ = saw_object_ || !in_array_;
      state_ = State::value;
    } else {
      state_ = c == '[' && !saw_object_ ? State::opening : State::junk;
    }
    return false;
  }

  bool step_opening(char c) {
    if (c == ']' && trimmed(text_) != "[") {
      state_ = State::junk;
    } else if (c == '{' || c == ']' || is_line_break(c) || text_.size() == longest_opening) {
      open_array();
    } else {
      text_ += c;
      return true;
    }
    return false;
  }

  void open_array() {
    const std::string elements = text_.substr(1);
    reset();
    in_array_ = true;
    scan(elements);
  }

  bool step_closed(char c) {
    if (in_array_ || is_line_break(c) || c == '{' || c == record_separator) {
      complete();
      return false;
    }
    if (is_blank(c) || c == ',') {
      if (spare() > 0) text_ += c;
      return true;
    }
    state_ = State::junk;
    return false;
  }

  bool step_junk(char c) {
    if (is_line_break(c)) {
      give_up();
      return false;
    }
    if (!keep(c)) return false;
    // Files that were joined have a mark at the start of each.
    if (text_ == byte_order_mark) reset();
    return true;
  }

  bool step_value(char c) {
    Stretch& stretch = stretch_;
    const bool starts_line = position_.in_margin && !is_blank(c) && !text_.empty();
    const bool ends_scalar = state_ == State::value && stretch.depth == 0 && !stretch.in_string &&
                             (c == ',' || c == ']' || is_line_break(c));
    if (ends_scalar || (starts_line && !continues_on_new_line(c))) {
      give_up();
      return false;
    }
    if (state_ == State::value && !stretch.in_string && (c == '{' || c == '[') &&
        stretch.depth == format_->depth && stretch.excess.empty() &&
        !exceed(PastLimit::depth(format_->depth))) {
      return false;
    }
    if (!keep(c)) return false;
    if (state_ == State::value) {
      follow(c);
    } else if (starts_line && c == '}' && position_.indent <= stretch.start.indent) {
      close();
    }
    return true;
  }

  void follow(char c) {
    Stretch& stretch = stretch_;
    if (stretch.in_string) {
      if (is_line_break(c)) state_ = State::broken;
      stretch.in_string = stretch.escaped || c != '"';
      stretch.escaped = !stretch.escaped && c == '\\';
      return;
    }
    if (is_blank(c)) return;
    stretch.last = c;
    stretch.in_string = c == '"';
    if (c == '{' || c == '[') ++stretch.depth;
    if ((c != '}' && c != ']') || stretch.depth == 0) return;
    if (--stretch.depth == 0) close();
  }

  void close() {
    state_ = State::closed;
    stretch_.closed_size = text_.size();
  }

  /// Looks at the first byte of a later line. Returns false if the stretch ends before it.
  bool continues_on_new_line(char c) {
    Stretch& stretch = stretch_;
    const bool second = ++stretch.lines == 2;
    if (second) stretch.pretty = trimmed(text_) == "{";
    const bool flush = position_.indent <= stretch.start.indent;
    const bool fresh = c == '{' ? flush || (second && stretch.last != '[')
                                : flush && !stretch.pretty && c != '}' && (c != ']' || in_array_);
    stretch.line_starts_event = fresh && c == '{';
    if (!fresh) return true;
    if (state_ == State::broken) return false;
    if (rescanning_ || !stretch.excess.empty()) return c == '"';
    if (c == '{' && stretch.last != ':' && stretch.last != '[' && stretch.last != ',') return false;
    if (stretch.restart == 0) {
      stretch.restart = text_.size();
      stretch.restart_position = position_;
    }
    return true;
  }

  [[nodiscard]] std::size_t spare() const {
    return format_->limits.payload_bytes - std::min(text_.size(), format_->limits.payload_bytes);
  }

  void hold(std::string_view bytes) {
    if (stretch_.excess.empty()) {
      text_ += bytes;
      return;
    }
    stretch_.digest = digest_of(bytes, stretch_.digest);
    if (text_.size() <= kept_bytes) text_ += bytes.substr(0, kept_bytes + 1 - text_.size());
  }

  /// Adds a byte to the stretch. Returns false if the stretch ended instead.
  bool keep(char c) {
    if (stretch_.excess.empty()) {
      if (spare() > 0) {
        text_ += c;
        return true;
      }
      // White space at the end does not count, but a second scan would need its line breaks.
      if (is_blank(c) && stretch_.restart == 0) return true;
      if (!exceed(PastLimit::size(format_->limits.payload_bytes))) return false;
    }
    hold({&c, 1});
    return true;
  }

  /// The stretch is about to pass a limit. Returns false if it ended instead, since it may only
  /// have swallowed its neighbours.
  bool exceed(const PastLimit& limit) {
    if (stretch_.restart > 0) {
      give_up();
      return false;
    }
    stretch_.excess = limit.what();
    stretch_.digest = digest_of(text_);
    text_ = text_.substr(0, kept_bytes + 1);
    return true;
  }

  /// The brackets have closed, and nothing stray follows.
  void complete() {
    if (!stretch_.excess.empty()) return give_up();
    const std::string_view json = std::string_view(text_).substr(0, stretch_.closed_size);
    piece_.event.payload.clear();
    try {
      format_->read(json, piece_);
    } catch (const PastLimit& limit) {
      return reject(json, limit.what(), digest_of(json));
    } catch (const Mistake& mistake) {
      if (!piece_.event.payload.empty()) {
        return reject(std::string(piece_.event.payload), mistake.what());
      }
      if (stretch_.restart > 0) return give_up();
      if (stretch_.pretty && position_.indent > stretch_.start.indent) {
        state_ = State::broken;  // It closed too soon, and its other lines are still to come.
        return;
      }
      return reject(json, mistake.what());
    }
    deliver(reset(), {}, 0);
  }

  /// Ends a stretch that is no event, and scans again what may have been its neighbours.
  void give_up() {
    if (!stretch_.excess.empty()) return reject(text_, stretch_.excess, stretch_.digest);
    if (stretch_.restart == 0) return reject(text_, why_not_an_event(trimmed(text_)));
    const std::string rest = text_.substr(stretch_.restart);
    const Position outer = std::exchange(position_, stretch_.restart_position);
    text_.resize(stretch_.restart);
    reject(text_, why_not_an_event(trimmed(text_)));
    rescanning_ = true;
    scan(rest);
    rescanning_ = false;
    position_ = outer;
  }

  std::string why_not_an_event(std::string_view text) {
    if (text.starts_with('{') && state_ != State::junk && !text.ends_with('}')) {
      return "the event is cut short";
    }
    try {
      format_->read(text, piece_);
    } catch (const Mistake& mistake) {
      return mistake.what();
    }
    return "the event is cut short";
  }

  /// A digest means that the text is past a limit, so that only its start is kept.
  void reject(std::string_view text, std::string_view why, std::uint64_t digest = 0) {
    piece_.event = {.payload = std::string(trimmed(digest ? start_of(text, kept_bytes) : text))};
    const std::string fault(why);
    deliver(reset(), fault, digest);
  }

  void deliver(std::int64_t line, std::string_view fault, std::uint64_t digest) {
    last_failed_ = !fault.empty();
    piece_.line = line;
    piece_.fault = fault;
    piece_.digest = digest;
    sink_(piece_);
  }

  /// Ends the stretch, and returns the line on which it began.
  std::int64_t reset() {
    state_ = State::between;
    text_.clear();
    if (text_.capacity() > large_event) text_.shrink_to_fit();
    return std::exchange(stretch_, {}).start.line;
  }

  std::shared_ptr<const Format> format_;
  Sink sink_;
  Piece piece_;
  std::string signature_;  ///< The first bytes, held until they show that the stream is text.
  Position position_;
  State state_ = State::between;
  Stretch stretch_;
  std::string text_;  ///< Of the stretch.
  bool begun_ = false;
  bool in_array_ = false;
  bool saw_object_ = false;  ///< Outside an array. From then on, an array is a line at fault.
  bool rescanning_ = false;
  bool last_failed_ = false;
};

EventSplitter::EventSplitter(const EventFormat& format, Sink sink)
    : impl_(std::make_unique<Impl>(format.format_, std::move(sink))) {}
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

}  // namespace inorder
