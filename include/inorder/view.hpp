#pragma once

#include <concepts>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>

#include "inorder/options.hpp"
#include "inorder/reader.hpp"
#include "inorder/result.hpp"

namespace inorder {

/// A store opened only to look. It needs no rules, never writes the file, and never holds up a
/// writer. Any thread may call it, and reads run side by side.
class View {
 public:
  /// Of the options, it uses `on_open`, `busy_timeout` and `vfs`.
  static Result<View> open(const std::filesystem::path& file, const Options& options = {});

  View(View&&) noexcept;
  View& operator=(View&&) noexcept;
  ~View();

  /// Calls `body` with a `Reader&` on a snapshot of what is committed, and returns what it returns.
  template <std::invocable<Reader&> Body>
  auto read(Body&& body) {
    return attempt([&] {
      using Value = decltype(detail::call(body, std::declval<Reader&>()));
      if constexpr (std::is_void_v<Value>) {
        run([&](Reader& reader) { detail::call(body, reader); });
      } else {
        std::optional<Value> value;
        run([&](Reader& reader) { value.emplace(detail::call(body, reader)); });
        return std::move(value).value();
      }
    });
  }

  /// Writes a consistent copy while others write the store, syncs it, and renames it into place.
  /// It replaces an earlier copy, unless that is in use. Only its owner can read it.
  Result<> backup(const std::filesystem::path& copy, const Progress& progress = {});

 private:
  class Impl;
  explicit View(std::unique_ptr<Impl> impl);
  Impl& impl();
  void run(const std::function<void(Reader&)>& body);

  std::unique_ptr<Impl> impl_;
};

}  // namespace inorder
