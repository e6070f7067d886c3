#include "format.hpp"

#include <atomic>
#include <utility>
#include <vector>

#include "expression.hpp"
#include "inorder/key.hpp"
#include "json.hpp"
#include "os/per_thread.hpp"

namespace inorder::rules_file {

namespace {

std::atomic<std::uint64_t> formats_made{0};

// A rule is handed only an `Event`, so what was parsed reaches it by way of its thread. Fields are
// used only for an equal payload and the same format, so they can spare work but change no result.
thread_local const Fields* being_ingested = nullptr;
thread_local os::PerThread<std::shared_ptr<Fields>> last_parsed;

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

Format::Format() : serial(++formats_made) {}

void Format::compute(const ComputedField& field, Fields& fields) const {
  thread_local os::PerThread<std::vector<Parameter>> kept;
  std::vector<Parameter>& parameters = kept.get();
  std::string type_name;
  std::string text;
  Value value;
  try {
    parameters.clear();
    for (const Binding& binding : field.bindings) {
      if (binding.source == Binding::Source::field) {
        parameters.push_back(parameter_of(fields[binding.field]));
      } else if (binding.source == Binding::Source::type) {
        build_name(*type, fields, "type", type_name);
        parameters.emplace_back(type_name);
      } else {
        parameters.emplace_back(fields.payload);
      }
    }
    value = field.expression->value(parameters, text);
  } catch (const Mistake& mistake) {
    text = std::string("could not be computed: ") + mistake.what();
    value = {Kind::fault, text};
  }
  add_value(field.slot, value, paths, depth, fields);
}

void Format::read_fields(std::string_view json, const Meta& meta, Fields& fields) const {
  read_object(json, paths, depth, fields, meta);
  for (const ComputedField& field : computed) compute(field, fields);
  if (!meta.empty() || !fields.meta.empty()) fields.meta = meta;
  fields.format = serial;
}

void Format::read(std::string_view json, Piece& piece, std::optional<std::size_t> position) const {
  if (json.size() > limits.payload_bytes) throw PastLimit::size(limits.payload_bytes);
  Fields& fields = unshared(piece.fields);
  Event& event = piece.event;
  read_fields(json, event.meta, fields);
  event.payload = fields.payload;
  event.type.clear();
  event.id.clear();
  try {
    build_name(*type, fields, "type", event.type);
    if (id) build_name(*id, fields, "id", event.id);
  } catch (const Mistake&) {
    // Its type or id may lie in the element that it lacks. No rule will take it.
    if (!fields.has_no_elements) throw;
    if (event.type.empty()) event.type = type_without_elements;
    event.id.clear();
  }
  if (position && id_needs_position && !event.id.empty()) {
    append_key_part(event.id, std::to_string(*position));
  }
  check_name("the type", event.type, limits);
  check_name("the id", event.id, limits);
}

std::shared_ptr<const Fields> Format::fields_of(const Event& event) const {
  const auto fit = [&](const Fields* fields) {
    return fields != nullptr && fields->format == serial && fields->payload == event.payload &&
           fields->meta == event.meta;
  };
  // The piece outlives the call that ingests it, so this pointer need not own.
  if (fit(being_ingested)) return {std::shared_ptr<const Fields>(), being_ingested};
  std::shared_ptr<Fields>& last = last_parsed.get();
  if (!fit(last.get())) {
    Fields& fields = unshared(last);
    read_fields(event.payload, event.meta, fields);
    fields.payload = event.payload;
  }
  return last;
}

}  // namespace inorder::rules_file

namespace inorder {

Result<Event> EventFormat::read(std::string_view json) const {
  return attempt([&] {
    rules_file::take(json, rules_file::byte_order_mark);
    // Left with this thread, the fields spare the rules a second parse if it ingests the event
    // next.
    Piece piece{.fields = std::move(rules_file::last_parsed.get())};
    format_->read(rules_file::trimmed(json), piece);
    rules_file::last_parsed.get() = std::move(piece.fields);
    return std::move(piece.event);
  });
}

Admission Piece::add_to(Batch& batch) const {
  if (!fault.empty()) return batch.reject(event.payload, fault, digest, event.meta, event.type);
  if (is_repeat && !event.id.empty()) {
    const std::optional<Logged> logged = batch.event_with_id(event.id);
    if (logged && is_repeat(event, *logged)) return batch.ingest(*logged);
  }
  struct Loan {
    const rules_file::Fields* outer;
    ~Loan() { rules_file::being_ingested = outer; }
  };
  const Loan loan{std::exchange(rules_file::being_ingested, fields.get())};
  return is_row ? batch.backfill(event) : batch.ingest(event);
}

}  // namespace inorder
