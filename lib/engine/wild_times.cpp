#include "engine/wild_times.hpp"

#include "model/time.hpp"

namespace inorder::engine {

void note_time(Engine& engine, const JournalEntry& step, bool was_ahead) {
  if (!was_ahead) engine.storage.pending.overtake(step.key, engine.now);
  std::int64_t& through = engine.storage.state.times_through;
  const Time time = time_in(step.version);
  if (nanoseconds(time) <= through) return;
  // With some room, so that few commits have to write it.
  const Time usual = later_by(engine.now, usual_skew);
  through = nanoseconds(time <= usual ? usual : later_by(time, usual_skew));
}

}  // namespace inorder::engine
