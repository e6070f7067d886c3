#include "boundary.hpp"

#include <algorithm>
#include <array>

#include "os/per_thread.hpp"

namespace inorder::c {
namespace {

/// In the order of the C codes, from 1, which must not follow a change to `Code`.
constexpr std::array codes{Code::failed,    Code::bad_rules,  Code::bad_call, Code::not_found,
                           Code::sql,       Code::busy,       Code::full,     Code::io,
                           Code::read_only, Code::no_memory,  Code::corrupt,  Code::newer_format,
                           Code::migration, Code::interrupted};
static_assert(codes.size() == INORDER_INTERRUPTED);

int status_of(Code code) {
  const auto* const found = std::find(codes.data(), codes.data() + codes.size(), code);
  const auto index = static_cast<int>(found - codes.data());
  return index == std::ssize(codes) ? int{INORDER_FAILED} : index + 1;
}

}  // namespace

Error& last_error() {
  thread_local os::PerThread<Error> error;
  return error.get();
}

int keep_error() noexcept {
  last_error() = current_error();
  return status_of(last_error().code);
}

void throw_callback_failure(int status) {
  // The code says whether the event or the machine is at fault, so a number that merely happens to
  // be one of ours is not believed.
  const Error& error = last_error();
  if (error.message.empty()) {
    throw Exception(Code::failed, "a callback returned " + std::to_string(status));
  }
  throw Exception(error);
}

std::filesystem::path path_of(const char* utf8, const char* name) {
  const std::string_view text = required(utf8, name);
  return std::u8string(text.begin(), text.end());
}

void assign(Event& event, const inorder_event& from) {
  event.type = view_of(from.type);
  event.payload = view_of(from.payload);
  event.id = view_of(from.id);
  event.meta.clear();
  for (const inorder_field& field : span_of(from.meta, from.meta_count, "meta")) {
    if (!event.meta.emplace(view_of(field.name), view_of(field.value)).second) {
      throw Exception(Code::bad_call,
                      "meta has \"" + std::string(view_of(field.name)) + "\" twice");
    }
  }
}

LentEvent::LentEvent(const Event& event) : event_(event) {
  for (const auto& [name, value] : event.meta) meta_.push_back({bytes_of(name), bytes_of(value)});
}

}  // namespace inorder::c

const char* inorder_error() { return inorder::c::last_error().message.c_str(); }

int inorder_fail(const char* message) {
  return inorder::c::guarded(
      [&] { throw inorder::Exception(inorder::Code::failed, message == nullptr ? "" : message); });
}
