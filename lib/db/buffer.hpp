#pragma once

#include <cstdint>

namespace inorder::db {

class Connection;

/// A set of the tables whose new rows may wait in memory.
using Tables = std::uint8_t;
inline constexpr Tables all_tables = UINT8_MAX;
/// Empty if no rows of this table ever wait.
Tables buffered(const char* table);

/// New rows of one table that are not yet in it. The connection has them written before any
/// statement that could see the table: see `Connection::write_buffers`.
class Buffer {
 public:
  Buffer(Connection& db, const char* table);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  virtual ~Buffer();

  [[nodiscard]] bool is_for(Tables tables) const { return (table_ & tables) != 0; }
  /// Writes all that waits, if anything does.
  void write();

  /// A savepoint begins. Rows that are written inside it are kept, in case it is rolled back.
  virtual void enter_savepoint() = 0;
  virtual void leave_savepoint(bool rolled_back) = 0;
  /// The transaction has ended.
  virtual void clear() = 0;

 protected:
  [[nodiscard]] virtual bool has_unwritten() const = 0;
  virtual void write_rows() = 0;

  Connection& db_;

 private:
  Tables table_;
};

}  // namespace inorder::db
