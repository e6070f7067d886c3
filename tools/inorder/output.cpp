#include "output.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "inorder/result.hpp"
#include "text.hpp"

namespace inorder::cli {

namespace {

constexpr auto draw_every = std::chrono::milliseconds(100);

bool progress_is_shown = false;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool takes_escapes(int descriptor) { return isatty(descriptor) == 1 && variable("TERM") != "dumb"; }

// There is nowhere to report that standard error has failed.
void to_standard_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void hide_progress() {
  if (std::exchange(progress_is_shown, false)) to_standard_error("\r\x1b[K");
}

[[noreturn]] void output_failed() {
  const std::string cause =
      errno == EPIPE ? "the pipe was closed" : std::generic_category().message(errno);
  throw Exception(Code::io, "cannot write the output: " + cause);
}

}  // namespace

void print(std::string_view text) {
  if (text.empty()) return;
  hide_progress();
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) output_failed();
}

void print_line(std::string_view text) {
  print(text);
  print("\n");
}

void flush_output() {
  if (std::fflush(stdout) != 0) output_failed();
}

void warn(std::string_view message) {
  hide_progress();
  to_standard_error("inorder: " + printable_lines(message, "  ") + "\n");
}

Style style_of(Verdict verdict) {
  if (verdict == Verdict::applied) return Style::green;
  if (verdict == Verdict::parked) return Style::red;
  return is_pending(verdict) ? Style::yellow : Style::dim;
}

std::string paint(Style style, std::string_view text) {
  static const bool coloured = takes_escapes(STDOUT_FILENO) && variable("NO_COLOR").empty();
  constexpr std::array codes{0, 1, 2, 31, 32, 33, 36};
  if (!coloured || style == Style::plain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(style)), text);
}

ProgressLine::ProgressLine(std::string label)
    : label_(std::move(label)),
      on_terminal_(takes_escapes(STDERR_FILENO)),
      next_draw_(std::chrono::steady_clock::now()) {}

ProgressLine::~ProgressLine() { hide_progress(); }

void ProgressLine::update(std::int64_t done, std::int64_t total) {
  if (!on_terminal_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + draw_every;
  std::string amount = grouped(done);
  if (total > 0) {
    const double share = std::clamp(static_cast<double>(done) / static_cast<double>(total), 0., 1.);
    const std::string bar(static_cast<std::size_t>(share * 30), '#');
    amount = fmt::format("[{:<30}] {:3.0f}%", bar, share * 100);
  }
  to_standard_error(fmt::format("\r{} {}\x1b[K", label_, amount));
  progress_is_shown = true;
}

Progress ProgressLine::callback() {
  return [this](std::int64_t done, std::int64_t total) { update(done, total); };
}

}  // namespace inorder::cli
