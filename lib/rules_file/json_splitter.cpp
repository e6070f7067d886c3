// Finds where each event of a stream begins and ends. Whether it is JSON is for the parser to say.
//
// A line that is one whole event goes straight to the parser. Anything else is a candidate, which
// is followed byte by byte, counting brackets outside strings.
//
// The hard case is a line cut short: `{"a":` and the event below it read as one unfinished object.
// So a candidate notes the first of its later lines that, by its indentation, looks like a fresh
// start. If the candidate is valid, that was a nested value. If not, the candidate ends there, and
// the rest is scanned once more, this time ending a candidate at every fresh start. No byte is
// scanned more than twice, and the nested objects of a broken, indented event never pass for
// events.

#include <algorithm>
#include <utility>

#include "json_splitter_state.hpp"
#include "pieces.hpp"
#include "words.hpp"

namespace inorder::rules_file::splitting {

namespace {

constexpr std::size_t longest_opening = 4096;
/// A line that proves not to be one event is held twice, and a file may have no line break.
constexpr std::size_t longest_whole_line = large_event;
constexpr char record_separator = '\x1E';  // RFC 7464 puts one before each JSON text.

class JsonSplitter final : public Splitter {
 public:
  explicit JsonSplitter(PieceMaker& pieces) : pieces_(pieces), most_bytes_(pieces.most_bytes()) {}

  void feed(std::string_view bytes) override {
    if (!line_.empty()) {
      const std::size_t size = line_length(bytes);
      const bool fits = line_.size() + size <= longest_whole_line;
      if (fits) line_ += bytes.substr(0, size);
      if (fits && size == bytes.size()) return;
      if (fits) bytes.remove_prefix(size);
      release_line(fits);
    }
    scan(bytes, true);
  }

  void pause() override {
    release_line(true);
    const bool neighbour_is_held = state_ == State::value && candidate_.restart > 0 &&
                                   candidate_.line_starts_event && candidate_.last == '}';
    if (position_.in_margin && !candidate_.pretty &&
        (neighbour_is_held || state_ == State::broken)) {
      give_up();
    }
    if (state_ == State::closed) complete();
  }

  void finish() override {
    release_line(true);
    if (state_ == State::opening) open_array();
    const bool was_inside = state_ != State::between && state_ != State::closed;
    while (state_ != State::between) state_ == State::closed ? complete() : give_up();
    if (std::exchange(open_arrays_, 0) > 0 && !was_inside) {
      pieces_.reject("[", "the input is cut short: its array has no closing ]", position_.line);
    }
  }

  [[nodiscard]] bool is_mid_event() const override {
    return state_ != State::between || !line_.empty();
  }

 private:
  [[nodiscard]] bool in_array() const { return open_arrays_ > 0; }

  /// With `may_wait`, a line that goes on in the next chunk is kept for `take_whole_line`.
  void scan(std::string_view bytes, bool may_wait = false) {
    while (!bytes.empty()) {
      // A stream of bad lines should not be parsed twice.
      if (state_ == State::between && bytes.front() == '{' && position_.in_margin && !in_array() &&
          !pieces_.last_was_rejected()) {
        const std::string_view line = bytes.substr(0, line_length(bytes));
        if (line.size() < bytes.size() && take_whole_line(trimmed(line))) {
          bytes.remove_prefix(line.size());
          continue;
        }
        if (line.size() == bytes.size() && may_wait && line.size() <= longest_whole_line) {
          line_ = line;
          return;
        }
      }
      if (state_ == State::value && candidate_.in_string && take_plain_run(bytes)) continue;
      if (step(bytes.front())) {
        position_.pass(bytes.front());
        bytes.remove_prefix(1);
      }
    }
  }

  void release_line(bool is_whole) {
    std::string line = std::exchange(line_, {});
    if (!is_whole || !take_whole_line(trimmed(line))) scan(line);
    line.clear();
    if (line.capacity() <= large_event) line_ = std::move(line);
  }

  bool take_whole_line(std::string_view line) {
    if (!line.ends_with('}')) return false;
    try {
      pieces_.read(line, position_.line);
    } catch (const Mistake&) {
      return false;
    }
    position_.pass('}');
    return true;
  }

  bool take_plain_run(std::string_view& bytes) {
    if (candidate_.escaped) return false;
    const auto ends_run = [](char c) { return c == '"' || c == '\\' || is_line_break(c); };
    const std::string_view room =
        bytes.substr(0, candidate_.excess.empty() ? spare() : bytes.size());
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
    if (in_array() && (c == '[' || c == ']')) {
      open_arrays_ += c == '[' ? 1 : -1;
      return true;
    }
    candidate_.start = position_;
    state_ = c == '{' || in_array() ? State::value : c == '[' ? State::opening : State::junk;
    return false;
  }

  bool step_opening(char c) {
    if (c == ']' && text_.find_first_not_of("[ \t,nul") != std::string::npos) {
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
    open_arrays_ = 1;
    scan(elements);
  }

  bool step_closed(char c) {
    if (in_array() || is_line_break(c) || c == '{' || c == '[' || c == record_separator) {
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
    Candidate& candidate = candidate_;
    const bool starts_line = position_.in_margin && !is_blank(c) && !text_.empty();
    const bool ends_scalar = state_ == State::value && candidate.depth == 0 &&
                             !candidate.in_string && (c == ',' || c == ']' || is_line_break(c));
    if (ends_scalar || (starts_line && !continues_on_new_line(c))) {
      give_up();
      return false;
    }
    if (state_ == State::value && !candidate.in_string && (c == '{' || c == '[') &&
        candidate.depth == pieces_.format().depth && candidate.excess.empty() &&
        !exceed(PastLimit::depth(pieces_.format().depth))) {
      return false;
    }
    if (!keep(c)) return false;
    if (state_ == State::value) {
      follow(c);
    } else if (starts_line && c == '}' && position_.indent <= candidate.start.indent) {
      close();
    }
    return true;
  }

  void follow(char c) {
    Candidate& candidate = candidate_;
    if (candidate.in_string) {
      if (is_line_break(c)) state_ = State::broken;
      candidate.in_string = candidate.escaped || c != '"';
      candidate.escaped = !candidate.escaped && c == '\\';
      return;
    }
    if (is_blank(c)) return;
    candidate.last = c;
    candidate.in_string = c == '"';
    if (c == '{' || c == '[') ++candidate.depth;
    if ((c != '}' && c != ']') || candidate.depth == 0) return;
    if (--candidate.depth == 0) close();
  }

  void close() {
    state_ = State::closed;
    candidate_.closed_size = text_.size();
  }

  /// Looks at the first byte of a later line. Returns false if the candidate ends before it.
  bool continues_on_new_line(char c) {
    Candidate& candidate = candidate_;
    const bool second = ++candidate.lines == 2;
    if (second) candidate.pretty = trimmed(text_) == "{";
    const bool flush = position_.indent <= candidate.start.indent;
    const bool fresh = c == '{'
                           ? flush || (second && candidate.last != '[')
                           : flush && !candidate.pretty && c != '}' && (c != ']' || in_array());
    candidate.line_starts_event = fresh && c == '{';
    if (!fresh) return true;
    if (state_ == State::broken) return false;
    if (rescanning_ || !candidate.excess.empty()) return c == '"';
    if (c == '{' && candidate.last != ':' && candidate.last != '[' && candidate.last != ',')
      return false;
    if (candidate.restart == 0) {
      candidate.restart = text_.size();
      candidate.restart_position = position_;
    }
    return true;
  }

  [[nodiscard]] std::size_t spare() const {
    return most_bytes_ - std::min(text_.size(), most_bytes_);
  }

  void hold(std::string_view bytes) {
    if (candidate_.excess.empty()) {
      // Growing holds the text twice, so a large one takes long strides.
      if (const std::size_t size = text_.size() + bytes.size();
          size > std::max(text_.capacity(), large_event))
        text_.reserve(std::min(most_bytes_, 4 * size));
      text_ += bytes;
      return;
    }
    candidate_.digest = digest_of(bytes, candidate_.digest);
    if (text_.size() <= kept_bytes) text_ += bytes.substr(0, kept_bytes + 1 - text_.size());
  }

  /// Adds a byte to the candidate. Returns false if the candidate ended instead.
  bool keep(char c) {
    if (candidate_.excess.empty()) {
      if (spare() > 0) {
        text_ += c;
        return true;
      }
      // White space at the end does not count, but a second scan would need its line breaks.
      if (is_blank(c) && candidate_.restart == 0) return true;
      if (!exceed(pieces_.too_large())) return false;
    }
    hold({&c, 1});
    return true;
  }

  /// The candidate is about to pass a limit. Returns false if it ended instead, since it may only
  /// have swallowed its neighbours.
  bool exceed(const PastLimit& limit) {
    if (candidate_.restart > 0) {
      give_up();
      return false;
    }
    candidate_.excess = limit.what();
    candidate_.digest = digest_of(text_);
    text_ = text_.substr(0, kept_bytes + 1);
    return true;
  }

  /// The brackets have closed, and nothing stray follows.
  void complete() {
    if (!candidate_.excess.empty()) return give_up();
    const std::string_view json = std::string_view(text_).substr(0, candidate_.closed_size);
    try {
      pieces_.read(json, candidate_.start.line);
    } catch (const PastLimit& limit) {
      return reject(json, limit.what(), digest_of(json));
    } catch (const Mistake& mistake) {
      if (!pieces_.valid_json().empty()) return reject(pieces_.valid_json(), mistake.what());
      if (candidate_.restart > 0) return give_up();
      if (candidate_.pretty && position_.indent > candidate_.start.indent) {
        state_ = State::broken;  // It closed too soon, and its other lines are still to come.
        return;
      }
      return reject(json, mistake.what());
    }
    reset();
  }

  /// Ends a candidate that is no event, and scans again what may have been its neighbours.
  void give_up() {
    if (!candidate_.excess.empty()) return reject(text_, candidate_.excess, candidate_.digest);
    if (trimmed(text_) == "null" || trimmed(text_) == "null,") return reset();
    if (candidate_.restart == 0) return reject(text_, why_not_an_event(trimmed(text_)));
    const std::string rest = text_.substr(candidate_.restart);
    const Position outer = std::exchange(position_, candidate_.restart_position);
    text_.resize(candidate_.restart);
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
      Piece unused;
      pieces_.format().read(text, unused);
    } catch (const Mistake& mistake) {
      return mistake.what();
    }
    return "the event is cut short";
  }

  void reject(std::string_view text, std::string why, std::uint64_t digest = 0) {
    pieces_.reject(text, std::move(why), candidate_.start.line, digest);
    reset();
  }

  void reset() {
    state_ = State::between;
    text_.clear();
    if (text_.capacity() > large_event) text_.shrink_to_fit();
    candidate_ = {};
  }

  PieceMaker& pieces_;
  std::size_t most_bytes_;
  Position position_;
  State state_ = State::between;
  Candidate candidate_;
  std::string text_;  ///< Of the candidate.
  std::string line_;  ///< The start of a line that may be one whole event. It is not yet scanned.
  std::int64_t open_arrays_ = 0;
  bool rescanning_ = false;
};

}  // namespace

}  // namespace inorder::rules_file::splitting

namespace inorder::rules_file {

std::unique_ptr<Splitter> json_splitter(PieceMaker& pieces) {
  return std::make_unique<splitting::JsonSplitter>(pieces);
}

}  // namespace inorder::rules_file
