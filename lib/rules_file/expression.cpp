#include "expression.hpp"

#include <SQLiteCpp/Statement.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <new>
#include <set>
#include <utility>

#include "db/bind.hpp"
#include "text/text.hpp"
#include "words.hpp"

namespace inorder::rules_file {

namespace {

thread_local bool clock_was_read = false;

/// SQLite asks the VFS for the time, whether 'now' stands in the SQL or comes in an event.
const char* clock_watching_vfs() {
  static sqlite3_vfs* const plain = sqlite3_vfs_find("memdb");
  static sqlite3_vfs watching = [] {
    sqlite3_vfs copy = *plain;
    copy.zName = "inorder-expressions";
    copy.xCurrentTimeInt64 = [](sqlite3_vfs* /*vfs*/, sqlite3_int64* now) {
      clock_was_read = true;
      return plain->xCurrentTimeInt64(plain, now);
    };
    return copy;
  }();
  [[maybe_unused]] static const int registered = sqlite3_vfs_register(&watching, 0);
  return watching.zName;
}

int bind_parameter(sqlite3_stmt* query, int index, const Parameter& parameter) {
  const auto* text = std::get_if<std::string_view>(&parameter.value);
  // SQLite copies a text for each function that reads it, unless it is told of the NUL.
  if (text != nullptr && !text->empty() && text->find('\0') == std::string_view::npos) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a NUL follows each parameter.
    return sqlite3_bind_text(query, index, text->data(), -1, SQLITE_STATIC);
  }
  return db::bind(query, index, parameter, false);
}

/// A number that SQLite could not hold without loss of its size or digits stays text.
Parameter number_parameter(std::string_view text) {
  const char* const start = text.data();
  const char* const end = start + text.size();
  std::int64_t whole = 0;
  const auto [stop, error] = std::from_chars(start, end, whole);
  if (stop == end) return error == std::errc() ? Parameter(whole) : Parameter(text);
  double real = 0;
  if (std::from_chars(start, end, real).ec != std::errc()) return text;
  return real;
}

Value column_value(sqlite3_stmt* query, std::string& text) {
  const int type = sqlite3_column_type(query, 0);
  if (type == SQLITE_NULL) return {Kind::null, "null"};
  if (type == SQLITE_INTEGER) {
    return {Kind::number, text = std::to_string(sqlite3_column_int64(query, 0))};
  }
  if (type == SQLITE_FLOAT) {
    return {Kind::number, text = real_as_json(sqlite3_column_double(query, 0))};
  }
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(query, 0));
  text.assign(bytes != nullptr ? bytes : "",
              static_cast<std::size_t>(sqlite3_column_bytes(query, 0)));
  if (type == SQLITE_BLOB && !is_text(text)) throw Mistake("the value is not text: use hex(...)");
  return {Kind::string, text};
}

using Reset = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_reset)>;
using Authorizer = int (*)(void*, int, const char*, const char*, const char*, const char*);

class Authorizing {
 public:
  Authorizing(SQLite::Database& db, Authorizer ask, void* data) : db_(db.getHandle()) {
    sqlite3_set_authorizer(db_, ask, data);
  }
  Authorizing(const Authorizing&) = delete;
  Authorizing& operator=(const Authorizing&) = delete;
  ~Authorizing() { sqlite3_set_authorizer(db_, nullptr, nullptr); }

 private:
  sqlite3* db_;
};

std::set<std::string> functions_in(SQLite::Database& db, const char* sql) {
  std::set<std::string> names;
  const auto note = [](void* noted, int action, const char*, const char* name, const char*,
                       const char*) {
    if (action == SQLITE_FUNCTION) static_cast<std::set<std::string>*>(noted)->insert(name);
    return SQLITE_OK;
  };
  const Authorizing noting(db, note, &names);
  const SQLite::Statement prepared(db, sql);
  return names;
}

void open_in_memory(SQLite::Database& db, const Options& options) {
  if (!options.on_open) return;
  // Some ciphers fail if a database in memory is given a key.
  const auto pass_over_keys = [](void*, int action, const char* name, const char*, const char*,
                                 const char*) {
    return action == SQLITE_PRAGMA && sqlite3_strlike("%key", name, 0) == 0 ? SQLITE_IGNORE
                                                                            : SQLITE_OK;
  };
  const Authorizing passing(db, pass_over_keys, nullptr);
  options.on_open(db);
}

}  // namespace

std::string real_as_json(double real) {
  if (!std::isfinite(real)) throw Mistake("the number is too large");
  std::array<char, 32> digits{};
  std::string text(digits.data(),
                   std::to_chars(digits.data(), digits.data() + digits.size(), real).ptr);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return text;
}

Parameter parameter_of(Value value) {
  if (value.is_nothing()) return {};
  if (value.kind == Kind::boolean) return value.text == "true";
  return value.kind == Kind::number ? number_parameter(value.text) : value.text;
}

Calculator::Calculator(const Options& options)
    : db(":memory:", SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX, 0, clock_watching_vfs()) {
  open_in_memory(db, options);
  // Else a misspelt "name" would silently be a string.
  sqlite3_db_config(db.getHandle(), SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
}

Expression::Expression(std::shared_ptr<Calculator> calculator, const std::string& query)
    : calculator_(std::move(calculator)) {
  sqlite3* db = calculator_->db.getHandle();
  const int status = sqlite3_prepare_v2(db, query.c_str(), -1, &query_, nullptr);
  if (status != SQLITE_OK) throw SQLite::Exception(db, status);
}

Expression::~Expression() {
  const std::lock_guard lock(calculator_->in_use);
  sqlite3_finalize(query_);
}

int Expression::step(std::span<const Parameter> parameters) const {
  int status = SQLITE_OK;
  int index = 0;
  for (const Parameter& parameter : parameters) {
    if (status == SQLITE_OK) status = bind_parameter(query_, ++index, parameter);
  }
  if (status == SQLITE_OK) status = sqlite3_step(query_);
  if (status == SQLITE_ROW || status == SQLITE_DONE) return status;
  if (status == SQLITE_NOMEM) throw std::bad_alloc();
  throw Mistake(calculator_->db.getErrorMsg());
}

bool Expression::has_row(std::span<const Parameter> parameters) const {
  const std::lock_guard lock(calculator_->in_use);
  const Reset reset(query_, sqlite3_reset);
  return step(parameters) == SQLITE_ROW;
}

Value Expression::value(std::span<const Parameter> parameters, std::string& text) const {
  const std::lock_guard lock(calculator_->in_use);
  const Reset reset(query_, sqlite3_reset);
  clock_was_read = false;
  step(parameters);
  if (clock_was_read) throw Mistake("it would read the clock");
  return column_value(query_, text);
}

std::string Expression::unsteady_part() const {
  SQLite::Database& db = calculator_->db;
  const std::string sql = lower_case(sqlite3_sql(query_));
  SQLite::Statement unsteady(
      db, "SELECT 1 FROM pragma_function_list WHERE name = ? AND type = 's' AND NOT flags & ?");
  unsteady.bind(2, SQLITE_DETERMINISTIC);
  constexpr std::array<std::string_view, 7> of_time{
      "date", "time", "datetime", "julianday", "strftime", "unixepoch", "timediff"};
  for (const std::string& name : functions_in(db, sqlite3_sql(query_))) {
    unsteady.reset();
    unsteady.bind(1, name);
    if (unsteady.executeStep()) return name + "()";
    if (std::ranges::count(of_time, name) == 0) continue;
    for (const std::string& word :
         std::array<std::string, 3>{"'now'", "'localtime'", name + "()"}) {
      if (sql.find(word) != std::string::npos) return word;
    }
  }
  const std::lock_guard lock(calculator_->in_use);
  const Reset reset(query_, sqlite3_reset);
  clock_was_read = false;
  sqlite3_step(query_);
  return clock_was_read ? "the time" : "";
}

}  // namespace inorder::rules_file
