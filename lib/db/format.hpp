#pragma once

// The little that we know of SQLite's file format, which is documented and fixed:
// https://sqlite.org/fileformat2.html

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <span>
#include <string_view>

namespace inorder::db::format {

inline constexpr std::int64_t wal_header_bytes = 32;
inline constexpr std::int64_t frame_header_bytes = 24;

/// True if these bytes of a WAL are one frame's page, and nothing else.
inline bool is_page_of_wal(std::int64_t at, std::int64_t size) {
  return size >= 512 && (size & (size - 1)) == 0 &&
         (at - wal_header_bytes) % (size + frame_header_bytes) == frame_header_bytes;
}

/// The start of a database file.
using Header = std::array<char, 21>;

/// True if a page's first byte tells whether it is part of a tree. The others start with a page
/// number, whose first byte is 0 in a file this small. An encrypted file fails one of the tests.
inline bool has_plain_pages(const Header& header, std::int64_t pages) {
  const char reserved_bytes = header[20];
  return std::string_view(header.data(), header.size()).starts_with("SQLite format 3") &&
         reserved_bytes == 0 && pages < (std::int64_t{1} << 24);
}

/// Zeroes what lies between the cell pointers and the cells, if this page holds rows or entries.
inline void clear_unused(std::span<unsigned char> page) {
  enum : unsigned char { index_interior = 2, index_leaf = 10, table_leaf = 13 };
  const std::size_t cells = boost::endian::load_big_u16(&page[3]);
  // A pointer map can start with a 2 as well, and then has zeros where the count would be.
  const bool is_interior = page[0] == index_interior && cells != 0;
  if (!is_interior && page[0] != index_leaf && page[0] != table_leaf) return;

  const std::size_t start = (is_interior ? 12 : 8) + 2 * cells;
  const std::size_t stated_end = boost::endian::load_big_u16(&page[5]);
  const std::size_t end = stated_end == 0 ? 65536 : stated_end;
  if (start < end && end <= page.size()) std::ranges::fill(page.subspan(start, end - start), 0);
}

}  // namespace inorder::db::format
