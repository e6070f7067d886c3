#include "db/insert_buffer.hpp"

#include <sqlite3.h>

#include <algorithm>
#include "db/bind.hpp"

namespace inorder::db {
namespace {

constexpr std::size_t block_bytes = 16'384;
/// A longer value costs more to copy than its row gains by waiting.
constexpr std::size_t longest_copied = 2048;

std::string_view* bytes_in(Parameter& cell) {
  if (auto* blob = std::get_if<Blob>(&cell.value)) return &blob->bytes;
  return std::get_if<std::string_view>(&cell.value);
}

bool is_same_constant(const Parameter& a, const Parameter& b) {
  if (a.value.index() != b.value.index()) return false;
  const auto* number = std::get_if<std::int64_t>(&a.value);
  return number != nullptr ? *number == std::get<std::int64_t>(b.value)
                           : std::holds_alternative<std::monostate>(a.value);
}

}  // namespace

std::string_view InsertBuffer::copy(std::string_view bytes) {
  if (texts_.empty() || texts_.back().capacity() - texts_.back().size() < bytes.size()) {
    texts_.emplace_back().reserve(std::max(block_bytes, bytes.size()));
  }
  std::string& block = texts_.back();
  const std::size_t at = block.size();
  return std::string_view(block += bytes).substr(at);
}

void InsertBuffer::keep_last_row() try {
  const bool is_kept = rows_before_savepoint_.has_value();
  bool write_now = !db_.may_buffer() || std::cmp_greater_equal(unwritten(), statement_rows.front());
  for (Parameter& cell : std::span(cells_).last(columns_)) {
    std::string_view* bytes = bytes_in(cell);
    if (bytes == nullptr) continue;
    write_now |= bytes->size() > longest_copied;
    if (is_kept || !write_now) *bytes = copy(*bytes);
  }
  if (write_now) write();
} catch (...) {
  clear();  // The write cannot commit now, and some cells point into the caller's memory.
  throw;
}

void InsertBuffer::insert(std::size_t size, std::span<const Parameter> cells) {
  auto& [statement, bound] = inserts_[size];
  if (!statement) {
    std::string row = "(?";
    for (std::size_t column = 1; column < columns_; ++column) row += ",?";
    std::string sql = std::string("INSERT OR FAIL INTO ") + name_ + " VALUES " + (row += ')');
    for (std::size_t count = 1; count < statement_rows[size]; ++count) (sql += ',') += row;
    bound.resize(cells.size());
    statement = db_.compile(sql, Author::library);
  }
  // Most cells are what they were in the last run, and a statement keeps its parameters.
  for (std::size_t at = 0; at < cells.size(); ++at) {
    if (is_same_constant(cells[at], bound[at])) continue;
    bound[at] = Blob{};  // A failure leaves it NULL or as it was.
    db_.check(bind(statement.get(), static_cast<int>(at) + 1, cells[at], false));
    bound[at] = cells[at];
  }
  Rows(db_, statement.get()).finish();
}

void InsertBuffer::write_rows() {
  for (std::size_t size = 0; size < statement_rows.size(); ++size) {
    for (const std::size_t count = statement_rows[size]; rows() - written_ >= count;
         written_ += count) {
      insert(size, std::span(cells_).subspan(written_ * columns_, count * columns_));
    }
  }

  if (!rows_before_savepoint_) clear();
}

void InsertBuffer::enter_savepoint() { rows_before_savepoint_ = rows(); }

void InsertBuffer::leave_savepoint(bool rolled_back) {
  const std::size_t before = std::exchange(rows_before_savepoint_, std::nullopt).value_or(rows());
  if (rolled_back) {
    cells_.resize(before * columns_);
  } else {
    cells_.erase(cells_.begin(), cells_.begin() + static_cast<std::ptrdiff_t>(written_ * columns_));
  }
  written_ = 0;
  if (cells_.empty()) clear();
}

void InsertBuffer::clear() {
  cells_.clear();
  if (texts_.size() > 1) texts_.resize(1);
  if (!texts_.empty()) texts_.front().clear();
  written_ = 0;
  rows_before_savepoint_.reset();
}

}  // namespace inorder::db
