#include "inorder/replay_into.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <set>
#include <system_error>

#include "db/copy.hpp"
#include "db/errors.hpp"
#include "engine/followers.hpp"
#include "storage/app_schema.hpp"
#include "store/draft.hpp"
#include "store/upgrade.hpp"

namespace inorder {
namespace {

/// Where the new store grows. Creating it claims the name against a second replay.
class WorkFolder {
 public:
  explicit WorkFolder(const std::filesystem::path& file) : folder_(os::beside(file, ".partial")) {
    std::error_code error;
    if (std::filesystem::create_directory(folder_, error)) return;
    const std::string cause =
        error ? error.message() : "another replay is running, or one was cut off: then remove it";
    throw Exception(Code::io, "cannot create " + os::utf8(folder_) + ": " + cause);
  }
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;
  ~WorkFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] std::filesystem::path stem() const { return folder_ / "store"; }

 private:
  std::filesystem::path folder_;
};

/// A table that no handler writes has to be there before they run, since they may read it. But
/// only running them shows which those are. So a first try copies nothing and soon stops, and a try
/// in which a handler has written a copied table is done again.
class Rebuilder {
 public:
  Rebuilder(storage::Storage& old, const Rules& rules, Options options, const Progress& progress)
      : old_(old),
        past_{old},
        tables_(storage::AppSchema(old.db).tables()),
        migrations_(old.schema.applied(storage::app_owner)),
        rules_(engine::following(past_, rules)),
        options_(std::move(options)),
        progress_(progress) {
    if (!options_.foreign_keys) options_.foreign_keys = old.schema.remembered_foreign_keys();
    if (db::in_memory(options_)) options_.vfs.clear();
    options_.durability = Durability::normal;
    options_.backup_before_migrating = false;
    options_.create = true;
  }

  /// Nothing if it takes another try.
  std::optional<Replayed> try_into(const std::filesystem::path& stem,
                                   const std::filesystem::path& file) {
    const bool is_first = !std::exchange(has_tried_, true);
    const std::set<std::string> copied = is_first ? std::set<std::string>() : unwritten();
    std::optional<os::ScratchFile> scratch(stem);
    if (!lay_out(scratch->path(), copied)) lay_out(scratch.emplace(stem).path(), copied);

    store::Draft draft(scratch->path(), rules_, options_);
    draft.write([&](engine::Engine& engine) { take_state(engine.storage); });
    draft.db().guard().on_write = [&](int action, const char* table) {
      (action == SQLITE_DELETE ? deleted_from_ : written_).insert(table);
    };
    const engine::RebuildPlace place = draft.follow(past_, [&](const engine::RebuildPlace& at) {
      if (is_first && !unwritten().empty()) return false;
      if (progress_) progress_(at.ordinal, old_.log.last());
      return true;
    });
    draft.db().guard().on_write = nullptr;
    if (unwritten() != copied) return std::nullopt;
    if (place.events != old_.log.last() - old_.state.pruned)
      throw db::Damage("its log has lost events, so a rebuild would not be whole");

    // A table that handlers only delete from, as by a cascade, is already as they would leave it.
    std::erase_if(deleted_from_, [&](const std::string& name) { return !copied.contains(name); });
    copy_tables(draft.db(), deleted_from_);
    Replayed replayed{place.events, place.left_out};
    draft.write([&](engine::Engine& engine) { report(engine, copied, replayed); });
    draft.tidy();
    db::back_up(draft.db(), file, options_, {});
    return replayed;
  }

 private:
  [[nodiscard]] std::set<std::string> unwritten() const {
    std::set<std::string> names;
    for (const storage::AppTable& table : tables_) {
      if (!written_.contains(table.owner)) names.insert(table.owner);
    }
    return names;
  }

  /// Makes the schema, and copies tables. False if that needs a second try, in another empty file.
  bool lay_out(const std::filesystem::path& file, const std::set<std::string>& copied) {
    const std::unique_ptr<db::Connection> db = store::open_for_writing(file, options_);
    storage::AppSchema(*db).copy_layout(old_.db);
    Options options = options_;
    if (needs_old_schema_) options.migrations.clear();
    if (const auto upgraded = attempt([&] { return store::upgrade(*db, options); }); !upgraded) {
      // The migrations of an app that was there first may change tables that they did not make.
      if (upgraded.error().code != Code::migration || needs_old_schema_) upgraded.value();
      needs_old_schema_ = true;
      return false;
    }
    db::Scope scope(*db, db::Access::write);
    storage::AppSchema(*db).copy_schema(old_.db, options.migrations.size() > migrations_.size());
    if (options.migrations.empty()) {
      for (const MigrationStep& step : migrations_) storage::Schema(*db).record(step);
    }
    scope.commit();
    copy_tables(*db, copied);
    return true;
  }

  void copy_tables(db::Connection& db, const std::set<std::string>& owners) {
    const db::BulkWork bulk(db, db::BulkWork::Kind::our_copies);
    db::Scope scope(db, db::Access::write);
    for (const storage::AppTable& table : tables_) {
      if (owners.contains(table.owner)) storage::AppSchema(db).copy_rows(old_.db, table);
    }
    scope.commit();
  }

  void take_state(storage::Storage& fresh) const {
    // With the same seed, what is known only by its fingerprint is still known.
    fresh.state.seed = old_.state.seed;
    fresh.state.format_1_through = old_.state.format_1_through;
  }

  void report(engine::Engine& engine, const std::set<std::string>& copied, Replayed& replayed) {
    storage::AppSchema fresh(engine.storage.db);
    std::map<std::string, storage::RebuiltFrom> from;
    for (const storage::AppTable& table : tables_) {
      const bool is_copied = copied.contains(table.owner);
      if (!is_copied && table.owner != table.name) continue;
      from[table.name] = {is_copied, storage::AppSchema(old_.db).content(table.name)};
    }
    fresh.set_rebuilt_from(from);
    engine.storage.state.put(store::rebuilt_through, engine.storage.log.last());
    engine.storage.state.put(store::rebuilt_at_step, old_.journal.last());
    for (const storage::AppTable& table : fresh.tables()) {
      if (table.owner != table.name) continue;
      const storage::RebuiltFrom& before = from[table.name];
      replayed.tables.push_back(
          {table.name, before.copied, before.content.rows, fresh.count(table.name)});
    }
    replayed.verdicts = Reader(engine.context).status(Time(), 0).verdicts;
  }

  storage::Storage& old_;
  engine::Past past_;
  std::vector<storage::AppTable> tables_;
  std::vector<MigrationStep> migrations_;
  Rules rules_;
  Options options_;
  const Progress& progress_;
  std::set<std::string> written_;
  std::set<std::string> deleted_from_;
  bool has_tried_ = false;
  bool needs_old_schema_ = false;
};

}  // namespace

Result<Replayed> replay_into(View& from, const std::filesystem::path& file, Rules rules,
                             Options options, const Progress& progress) {
  return from.read([&](Reader& reader) {
    store::require_sound(rules);
    std::error_code unknown;
    if (std::filesystem::exists(std::filesystem::symlink_status(file, unknown)))
      throw Exception(Code::bad_call, os::utf8(file) + " exists: a replay needs a new file");
    storage::Storage& old = detail::Context::of(reader).storage;
    if (!store::has_whole_log(old)) {
      throw Exception(Code::bad_call,
                      "the log was pruned, so a rebuild would not be whole. A mended handler can "
                      "still run again on what is left: see replay --again");
    }
    const WorkFolder work_folder(file);
    Rebuilder rebuilder(old, rules, std::move(options), progress);
    std::optional<Replayed> replayed;
    while (!replayed) replayed = rebuilder.try_into(work_folder.stem(), file);
    return std::move(*replayed);
  });
}

}  // namespace inorder
