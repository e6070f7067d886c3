#include "content.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "json.hpp"
#include "json_cursor.hpp"

namespace inorder::rules_file {

namespace {

class MemberSorter {
 public:
  MemberSorter(std::string_view json, std::string& out) : cursor_(json), out_(out) {
    members_.reserve(16);
  }

  void write_all() {
    write(0);
    if (!cursor_.rest().empty()) throw Mistake("not one JSON value");
  }

 private:
  struct Member {
    std::size_t start;  ///< In the output.
    std::size_t name_size;
    std::size_t size;
  };

  // Each item ends with a comma, the last too, so that items can change places.
  void write(std::size_t depth) {
    if (depth > deepest_json) throw PastLimit::depth(deepest_json);
    const std::string_view rest = cursor_.rest();
    if (rest.starts_with('{')) {
      write_object(depth);
    } else if (rest.starts_with('[')) {
      out_ += '[';
      cursor_.elements([&] {
        write(depth + 1);
        out_ += ',';
      });
      close(']');
    } else {
      write_scalar(cursor_.value());
    }
  }

  /// One writer sends "\u00e9" and "\/" where another sends the characters themselves.
  void write_scalar(std::string_view json) {
    const bool has_escape = json.starts_with('"') && json.find('\\') != std::string_view::npos;
    const std::optional<std::string> text = has_escape ? unescaped(json) : std::nullopt;
    if (text) return append_json_string(out_, *text);
    out_ += json;
  }

  void write_object(std::size_t depth) {
    out_ += '{';
    const std::size_t first = members_.size();
    cursor_.members([&](std::string_view name) {
      const std::size_t start = out_.size();
      write_scalar(name);
      const std::size_t name_size = out_.size() - start;
      out_ += ':';
      write(depth + 1);
      out_ += ',';
      members_.push_back({start, name_size, out_.size() - start});
    });
    sort(std::span(members_).subspan(first));
    members_.resize(first);
    close('}');
  }

  void sort(std::span<Member> members) {
    const auto place = [&](const Member& member) {
      return std::pair(std::string_view(out_.data() + member.start, member.name_size),
                       member.start);
    };
    if (std::ranges::is_sorted(members, {}, place)) return;
    const std::size_t start = members.front().start;
    std::ranges::sort(members, {}, place);
    unsorted_.assign(out_, start);
    out_.resize(start);
    for (const Member& member : members) out_.append(unsorted_, member.start - start, member.size);
  }

  void close(char bracket) {
    if (out_.back() == ',') out_.pop_back();
    out_ += bracket;
  }

  JsonCursor cursor_;
  std::string& out_;
  std::vector<Member> members_;  ///< Of the objects that are open.
  std::string unsorted_;
};

}  // namespace

std::string content_of(std::string_view json, const std::optional<Each>& each) {
  std::string sorted;
  sorted.reserve(json.size() + 1);
  try {
    if (each) json = each->element_of(json).value_or(json);
    MemberSorter(json, sorted).write_all();
  } catch (const Mistake&) {
    sorted = json;
  }
  return sorted;
}

}  // namespace inorder::rules_file
