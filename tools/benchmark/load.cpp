#include "load.hpp"

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <fmt/format.h>

#include <charconv>
#include <fstream>
#include <map>
#include <random>
#include <vector>

namespace inorder::bench {
namespace {

constexpr std::int64_t first_millisecond = 1'700'000'000'000;
constexpr std::int64_t streams = 1000;

class Maker {
 public:
  explicit Maker(const Load& load)
      : load_(load),
        counts_(static_cast<std::size_t>(load.job == Job::latest ? load.keys : streams)) {}

  Event next() {
    ++made_;
    Event event;
    // Near the end, all that was held back goes out.
    if (!later_.empty() &&
        (later_.begin()->first <= made_ || load_.events - made_ < std::ssize(later_) + 2)) {
      event = std::move(later_.extract(later_.begin()).mapped());
    } else {
      event = fresh();
    }
    if (below(100) < 2) put_off(event, 5000);
    return event;
  }

 private:
  std::int64_t below(std::int64_t limit) {
    return static_cast<std::int64_t>(random_() >> 1) % limit;
  }

  void put_off(Event event, std::int64_t most) {
    later_.emplace(made_ + 1 + below(most), std::move(event));
  }

  Event make(const char* type, const std::string& thing, std::int64_t number) {
    const std::uint64_t high = random_();
    const std::uint64_t low = random_();
    std::string id =
        fmt::format("{:08x}-{:04x}-4{:03x}-a{:03x}-{:012x}", high >> 32, high >> 16 & 0xffff,
                    high & 0xfff, low >> 52, low & 0xffffffffffff);
    const std::string note = fmt::format("{:08x}", random_() >> 32);
    std::string payload = encode(type, id, {thing, number, note});
    payload.pop_back();
    payload += R"(,"pad":")";
    payload.resize(std::max(payload.size(), load_.payload_bytes - 2), 'x');
    return {type, payload + "\"}", std::move(id)};
  }

  Event fresh() {
    if (load_.job == Job::payments) {
      const std::string thing = fmt::format("{:016x}", random_());
      Event first = make("created", thing, below(100'000));
      Event second = make("paid", thing, below(1000));
      if (below(100) < 30) std::swap(first, second);
      put_off(std::move(second), 2000);
      return first;
    }
    const std::int64_t key = below(std::ssize(counts_));
    std::int64_t& count = counts_[static_cast<std::size_t>(key)];
    if (load_.job == Job::latest) {
      // Stale times fall, so that no two of a key's are equal.
      const bool stale = count++ > 0 && below(100) < 20;
      return make("status", fmt::format("user{}", key),
                  first_millisecond + (stale ? -made_ : made_));
    }
    Event event = make("reading", fmt::format("sensor{}", key), ++count);
    if (below(100) >= 10) return event;
    put_off(std::move(event), 2 * streams);
    return make("reading", fmt::format("sensor{}", key), ++count);
  }

  const Load& load_;
  std::mt19937_64 random_{2026};
  std::int64_t made_ = 0;
  std::vector<std::int64_t> counts_;
  std::multimap<std::int64_t, Event> later_;
};

/// The text after the next `name`, up to `end`.
std::string_view field(std::string_view& json, std::string_view name, char end) {
  json.remove_prefix(json.find(name) + name.size());
  return json.substr(0, json.find(end));
}

}  // namespace

void Load::each_batch(const std::function<void(std::span<const Event>)>& take) const {
  Maker maker(*this);
  std::vector<Event> made;
  for (std::int64_t left = events; left > 0; left -= std::ssize(made)) {
    made.resize(std::min(batch, static_cast<std::size_t>(left)));
    for (Event& event : made) event = maker.next();
    take(made);
  }
}

void Load::write_to(const std::filesystem::path& file) const {
  std::ofstream lines(file);
  each_batch([&](std::span<const Event> made) {
    for (const Event& event : made) lines << event.payload << '\n';
  });
}

std::string encode(std::string_view type, std::string_view id, const Message& message) {
  return fmt::format(R"({{"thing":"{}","n":{},"note":"{}","type":"{}","id":"{}"}})", message.thing,
                     message.number, message.note, type, id);
}

Message decode(const Event& event) {
  std::string_view json = event.payload;
  Message message;
  message.thing = field(json, R"("thing":")", '"');
  const std::string_view number = field(json, R"("n":)", ',');
  std::from_chars(number.data(), number.data() + number.size(), message.number);
  message.note = field(json, R"("note":")", '"');
  return message;
}

std::string_view name_of(Job job) {
  return job == Job::latest ? "latest" : job == Job::payments ? "payments" : "sequences";
}

const char* handler_sql(std::string_view type) {
  if (type == "created") return "INSERT OR IGNORE INTO things VALUES (?1, ?2, ?3)";
  if (type == "paid") return "UPDATE things SET number = number + ?2, note = ?3 WHERE thing = ?1";
  if (type == "status") {
    return "INSERT INTO things VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET number = ?2, note = "
           "?3";
  }
  return "INSERT INTO things VALUES (?1, ?2, ?3)"
         " ON CONFLICT DO UPDATE SET number = (number * 31 + ?2) % 1000003, note = ?3";
}

std::uint64_t add_row(std::uint64_t digest, const Message& row) {
  return digest + std::hash<std::string>()(encode("", "", row));
}

std::uint64_t digest_of_tables(const std::filesystem::path& database) {
  const SQLite::Database db(database.string());
  SQLite::Statement rows(db, "SELECT * FROM things");
  std::uint64_t digest = 0;
  while (rows.executeStep()) {
    digest = add_row(digest, {rows.getColumn(0).getText(), rows.getColumn(1).getInt64(),
                              rows.getColumn(2).getText()});
  }
  return digest;
}

}  // namespace inorder::bench
