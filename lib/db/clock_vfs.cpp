#include "db/clock_vfs.hpp"

#include <chrono>
#include <cstdint>

namespace inorder::db {

sqlite3_int64 julian_milliseconds(Time time) {
  constexpr std::int64_t unix_epoch = 210'866'760'000'000;
  return unix_epoch +
         std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()).count();
}

ClockVfs::ClockVfs(const std::string& base) : StackedVfs("clock", base) {
  iVersion = 2;
  xCurrentTimeInt64 = [](sqlite3_vfs* self, sqlite3_int64* time) {
    const Time* now = static_cast<ClockVfs*>(self)->now_;
    *time = julian_milliseconds(
        now != nullptr ? *now
                       : std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now()));
    return SQLITE_OK;
  };
}

}  // namespace inorder::db
