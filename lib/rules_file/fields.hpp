#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace inorder::rules_file {

enum class Kind : std::uint8_t { absent, null, boolean, number, string, array, object };

/// A JSON value. `text` is a string unescaped, and anything else as JSON with no white space.
struct Value {
  Kind kind = Kind::absent;
  std::string_view text{};

  [[nodiscard]] bool is_nothing() const { return kind == Kind::absent || kind == Kind::null; }
};

/// A node of `Paths`.
using Slot = std::uint32_t;

/// Every path that a rules file reads, as a tree, so that one walk of an event finds them all.
class Paths {
 public:
  /// The event itself. As the answer of `child`, it means that nothing there is read.
  static constexpr Slot root = 0;

  Slot add(const std::vector<std::string>& path);

  [[nodiscard]] Slot child(Slot parent, std::string_view name) const;
  [[nodiscard]] bool has_children(Slot slot) const { return !nodes_[slot].children.empty(); }
  [[nodiscard]] bool is_read(Slot slot) const { return nodes_[slot].read; }
  [[nodiscard]] const std::string& name(Slot slot) const { return nodes_[slot].name; }

 private:
  struct Node {
    std::string name{};
    std::vector<Slot> children{};  ///< By length of name, which nearly always settles a search.
    bool read = false;
  };

  [[nodiscard]] std::vector<Slot>::const_iterator place(Slot parent, std::string_view name) const;

  std::vector<Node> nodes_{1};
};

/// `{a.b.0}`, `{/a.b/c}`, `{x?}` or `{parents[]}`.
struct Field {
  /// Reads the field at the front of `text`, which starts with `{`, and removes it.
  static Field take_from(std::string_view& text, Paths& paths);

  /// Throws what is wrong with this field's value, to park the event as invalid.
  [[noreturn]] void refuse(Value value, std::string_view why) const;

  std::string written{};  ///< With its braces.
  Slot slot = Paths::root;
  bool optional = false;
  bool each = false;
};

/// The values that one event has for a rules file's paths. It keeps its memory when cleared.
class Fields {
 public:
  Value operator[](const Field& field) const;

  void clear();
  void add(Slot slot, Value value);

  /// Call it after the last `add`. Returns a slot that was given two values, or `Paths::root`.
  Slot finish();

  /// Whose fields these are: the serial number of a format, or 0, and the payload that it read.
  std::uint64_t format = 0;
  std::string payload;

 private:
  struct Entry {
    Slot slot;
    Kind kind;
    std::size_t offset;
    std::size_t size;
  };

  [[nodiscard]] Value value_of(const Entry& entry) const {
    return {entry.kind, {texts_.data() + entry.offset, entry.size}};
  }

  std::vector<Entry> entries_;
  std::string texts_;
};

}  // namespace inorder::rules_file
