#include "format.hpp"

#include <atomic>
#include <utility>

#include "json.hpp"

namespace inorder::rules_file {

namespace {

std::atomic<std::uint64_t> formats_made{0};

// A rule is handed only an `Event`, so what was parsed reaches it by way of its thread. Fields are
// used only for an equal payload and the same format, so they can spare work but change no result.
thread_local const Fields* being_ingested = nullptr;
thread_local std::shared_ptr<Fields> last_parsed;

/// Its memory is used again, unless another owner may still look at it.
Fields& unshared(std::shared_ptr<Fields>& fields) {
  if (fields.use_count() != 1) fields = std::make_shared<Fields>();
  return *fields;
}

void build_name(const Template& from, const Fields& fields, std::string_view what,
                std::string& name) {
  try {
    from.build(fields, name);
  } catch (const Mistake& mistake) {
    throw Mistake("the event has no " + std::string(what) + ": " + mistake.what());
  }
}

}  // namespace

Format::Format() : serial(++formats_made), type("{type}", paths) {}

void Format::read(std::string_view json, Piece& piece) const {
  if (json.size() > limits.payload_bytes) throw PastLimit::size(limits.payload_bytes);
  Fields& fields = unshared(piece.fields);
  read_object(json, paths, depth, fields);
  fields.format = serial;
  Event& event = piece.event;
  event.payload = fields.payload;
  build_name(type, fields, "type", event.type);
  event.id.clear();
  if (id) build_name(*id, fields, "id", event.id);
  check_name("the type", event.type, limits);
  check_name("the id", event.id, limits);
}

std::shared_ptr<const Fields> Format::fields_of(const Event& event) const {
  const auto fit = [&](const Fields* fields) {
    return fields != nullptr && fields->format == serial && fields->payload == event.payload;
  };
  // The piece outlives the call that ingests it, so this pointer need not own.
  if (fit(being_ingested)) return {std::shared_ptr<const Fields>(), being_ingested};
  if (!fit(last_parsed.get())) {
    Fields& fields = unshared(last_parsed);
    read_object(event.payload, paths, depth, fields);
    fields.format = serial;
    fields.payload = event.payload;
  }
  return last_parsed;
}

}  // namespace inorder::rules_file

namespace inorder {

Result<Event> EventFormat::read(std::string_view json) const {
  return attempt([&] {
    rules_file::take(json, rules_file::byte_order_mark);
    // Left with this thread, the fields spare the rules a second parse if it ingests the event
    // next.
    Piece piece{.fields = std::move(rules_file::last_parsed)};
    format_->read(rules_file::trimmed(json), piece);
    rules_file::last_parsed = std::move(piece.fields);
    return std::move(piece.event);
  });
}

Admission Piece::add_to(Batch& batch) const {
  if (!fault.empty()) return batch.reject(event.payload, fault, digest);
  struct Loan {
    const rules_file::Fields* outer;
    ~Loan() { rules_file::being_ingested = outer; }
  };
  const Loan loan{std::exchange(rules_file::being_ingested, fields.get())};
  return batch.ingest(event);
}

}  // namespace inorder
