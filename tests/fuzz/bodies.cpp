// Splitting a body by `each` and sorting its members must agree with SQLite's reading of the JSON.

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <algorithm>
#include <string>

#include "inorder/rules_file.hpp"
#include "rules_file/content.hpp"
#include "target.hpp"

using inorder::fuzz::require;

namespace {

int ask_sqlite(const char* sql, const std::string& json) {
  static SQLite::Database db(":memory:", SQLite::OPEN_READWRITE);
  SQLite::Statement query(db, sql);
  query.bind(1, json);
  query.executeStep();
  return query.getColumn(0).getInt();
}

inorder::EventFormat format_with(const std::string& more) {
  return inorder::parse_rules("[events]\nid = '{a.b.c?}'\ntype = '{t}'\n" + more).value().events;
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const inorder::EventFormat whole = format_with("");
  static const inorder::EventFormat flat = format_with("each = '{a[]}'");
  static const inorder::EventFormat nested = format_with("each = '{a[].b[]}'");
  const std::string input(inorder::fuzz::text_of(data, size));
  const inorder::Meta meta{{"t", "t"}};
  for (const auto kind : {inorder::BodyKind::json, inorder::BodyKind::message}) {
    const auto pieces = nested.read_body(input, meta, kind);
    if (!pieces) continue;
    for (const inorder::Piece& piece : pieces.value()) {
      require(!piece.fault.empty() || ask_sqlite("SELECT json_valid(?)", piece.event.payload) == 1,
              "an event is JSON");
    }
  }

  const std::string any = inorder::rules_file::content_of(input, {});
  require(inorder::rules_file::content_of(any, {}) == any, "sorting twice changes nothing more");
  const inorder::Piece body =
      whole.read_body(input, meta, inorder::BodyKind::message).value().at(0);
  if (!body.fault.empty()) return 0;
  const std::string& json = body.event.payload;
  std::string sorted = inorder::rules_file::content_of(json, {});
  require(ask_sqlite("SELECT json_valid(?)", sorted) == 1, "sorted JSON is JSON");
  if (json.find('\\') != std::string::npos) return 0;  // Escapes may be rewritten.
  require(std::ranges::is_permutation(sorted, json), "sorting only moves members");
  const int elements = ask_sqlite("SELECT json_array_length(?, '$.a')", json);
  require(std::ssize(flat.read_body(json, meta).value()) == std::max(elements, 1),
          "each element is one piece");
  return 0;
}
