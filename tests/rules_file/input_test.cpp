// Times, durations, and the cutting of a stream into events.

#include <gmock/gmock.h>

#include <chrono>
#include <string>
#include <vector>

#include "inorder/rules_file.hpp"

namespace inorder {
namespace {

// Inputs are built for the reader, not for speed.
// NOLINTBEGIN(performance-inefficient-string-concatenation)

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using Texts = std::vector<std::string>;

std::int64_t nanoseconds(std::string_view text) {
  return parse_time(text).value().time_since_epoch().count();
}

TEST(Times, EverySpellingOfOneInstantIsTheSame) {
  for (const char* text : {"2023-11-14T22:13:20Z",
                           "2023-11-14t22:13:20z",
                           "2023-11-14 22:13:20",
                           "2023-11-14T23:13:20+01:00",
                           "2023-11-14T23:13:20+0100",
                           "2023-11-14T23:13:20+01",
                           "2023-11-14T16:43:20-05:30",
                           "2023-11-15 00:13:20 +0200",
                           "2023-11-14 22:13:20 UTC",
                           "2023-11-14T22:13:20.000Z",
                           " 2023-11-14T22:13:20-00:00 ",
                           "1700000000",
                           "1700000000.0",
                           "1.7e9",
                           "1700000000000",
                           "1700000000000000",
                           "1700000000000000000",
                           "1.7E+12",
                           "Tue, 14 Nov 2023 22:13:20 GMT",
                           "14 Nov 2023 15:13:20 -0700 (MST)",
                           "tue,14 NOV 23 17:13:20 EST",
                           "Tuesday, 14-Nov-23 22:13:20 GMT",
                           "Tue Nov 14 22:13:20 2023"}) {
    EXPECT_EQ(nanoseconds(text), 1'700'000'000'000'000'000) << text;
  }
  EXPECT_EQ(nanoseconds("2024-02-29"), nanoseconds("2024-02-29T00:00:00Z"));
  EXPECT_EQ(nanoseconds("2024-02-29 10:30"), nanoseconds("2024-02-29T10:30:00Z"));
}

TEST(Times, AreKeptToTheNanosecond) {
  for (const char* text : {"1700000000.123456789", "1700000000123.456789", "1700000000123456.789",
                           "2023-11-14T22:13:20.123456789Z", "2023-11-14T22:13:20,1234567890Z"}) {
    EXPECT_EQ(nanoseconds(text), 1'700'000'000'123'456'789) << text;
  }
  EXPECT_EQ(nanoseconds("-1.5"), -1'500'000'000);
  EXPECT_EQ(nanoseconds("1969-12-31T23:59:58.5Z"), -1'500'000'000);
  EXPECT_EQ(nanoseconds("0"), 0);
}

TEST(Times, TheUnitOfANumberChangesAtItsStatedSizes) {
  EXPECT_EQ(nanoseconds("9000000000"), 9'000'000'000'000'000'000);
  for (const char* text : {"100000000000", "100000000000000", "100000000000000000"}) {
    EXPECT_EQ(nanoseconds(text), 100'000'000'000'000'000) << text;
  }
  EXPECT_THAT(parse_time("99999999999").error().message, HasSubstr("outside the years"));
}

TEST(Times, ALeapSecondKeepsItsPlace) {
  EXPECT_GT(nanoseconds("2016-12-31T23:59:60Z"), nanoseconds("2016-12-31T23:59:59.9Z"));
  EXPECT_LT(nanoseconds("2016-12-31T23:59:60.5Z"), nanoseconds("2017-01-01T00:00:00Z"));
}

TEST(Times, AnythingElseIsRefusedWithTheReason) {
  for (const char* text : {"03/04/2025", "", "yesterday", "2025-3-4", "2025-03-04T", "1,700",
                           "2025-03-04T10", "2025-03-04T10:00:00 CET", "2025-03-04T10:00:00Zx",
                           "2025-03-04T10:00:00+1", "2025-03-04T10:00:00.", "NaN", "0x10", "1e"}) {
    EXPECT_THAT(parse_time(text).error().message, HasSubstr("write RFC 3339")) << text;
  }
  for (const char* text : {"2025-02-29", "2025-13-01", "2025-00-10", "2025-03-04T24:00:00Z",
                           "2025-03-04T10:60:00Z", "2025-03-04T10:00:00+25:00"}) {
    EXPECT_THAT(parse_time(text).error().message, HasSubstr("there is no such")) << text;
  }
  for (const char* text : {"0001-01-01T00:00:00Z", "9999-12-31", "1e19", "1e999999999999999999"}) {
    EXPECT_THAT(parse_time(text).error().message, HasSubstr("outside the years")) << text;
  }
}

TEST(Times, ThatWouldBeReadAsAnotherAreRefused) {
  EXPECT_THAT(parse_time("2023-11-14T22:13:20.1234567899Z").error().message, HasSubstr("dropped"));
  EXPECT_THAT(parse_time("202503041000").error().message, HasSubstr("looks like a date"));
  EXPECT_THAT(parse_time("4 Mar 2025 10:00 IST").error().message, HasSubstr("as an offset"));
  EXPECT_THAT(parse_time("31 Feb 2025 10:00 GMT").error().message, HasSubstr("no such day"));
}

TEST(Durations, AreANumberAndAUnit) {
  EXPECT_EQ(parse_duration("250ms").value(), 250ms);
  EXPECT_EQ(parse_duration("1.5s").value(), 1500ms);
  EXPECT_EQ(parse_duration("10 minutes").value(), 10min);
  EXPECT_EQ(parse_duration("1h30m").value(), 90min);
  EXPECT_EQ(parse_duration("30d").value(), 720h);
  EXPECT_EQ(parse_duration("0s").value(), 0s);
  for (const char* text : {"", "5", "s", "-5s", "1M", "1y", "5s5", "1.2.3s", "999999999d"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

EventFormat format_of(const std::string& more = "") {
  return parse_rules("[events]\nid = \"{id}\"\n" + more).value().events;
}

std::string event(int id) { return R"({"type":"t","id":)" + std::to_string(id) + "}"; }

std::string describe(const Piece& piece) {
  return std::to_string(piece.line) + (piece.fault.empty() ? " " : " bad ") + piece.event.payload;
}

std::vector<Piece> pieces_of(std::string_view input, const EventFormat& format, std::size_t chunk) {
  std::vector<Piece> pieces;
  EventSplitter splitter(format, [&](Piece& piece) { pieces.push_back(piece); });
  for (std::size_t at = 0; at < input.size(); at += chunk) {
    splitter.feed(input.substr(at, chunk)).value();
  }
  splitter.finish().value();
  return pieces;
}

/// Each piece as its line and payload, once it is known that the size of chunks makes no
/// difference.
Texts split(std::string_view input, const EventFormat& format = format_of()) {
  const auto in_chunks = [&](std::size_t chunk) {
    Texts texts;
    for (const Piece& piece : pieces_of(input, format, chunk)) texts.push_back(describe(piece));
    return texts;
  };
  Texts whole = in_chunks(input.size());
  for (const std::size_t chunk : {1, 2, 7, 31}) EXPECT_EQ(in_chunks(chunk), whole) << chunk;
  return whole;
}

TEST(Input, EveryFormGivesTheSameEvents) {
  const std::string a = event(1);
  const std::string b = event(2);
  const std::string pretty_a = "{\n  \"type\": \"t\",\n  \"id\": 1\n}";
  const std::string pretty_b = "{\r\n\t\"type\" : \"t\" ,\r\n\t\"id\" : 2 }";
  const std::string mark = "\xEF\xBB\xBF";
  for (const std::string& input : {a + "\n" + b + "\n",
                                   a + "\n" + b,
                                   a + "\r\n" + b + "\r\n",
                                   a + "\r" + b + "\r",
                                   "\n \n" + a + " \t\n\n  " + b + "\n\n",
                                   mark + a + "\n" + mark + b,
                                   a + b,
                                   a + " " + b,
                                   a + ",\n" + b + ",\n",
                                   "\x1E" + a + "\n\x1E" + b + "\n",
                                   pretty_a + "\n" + pretty_b,
                                   pretty_a + pretty_b,
                                   "[" + a + "," + b + "]",
                                   mark + " [\n " + a + ",\n " + b + ",\n]\n",
                                   "[" + pretty_a + ", " + pretty_b + "]",
                                   "[" + a + "]\n[]\n[" + b + "]",
                                   a + "\n[" + b + "]",
                                   a + "[" + b + "]",
                                   "[[" + a + "],[" + b + "]]",
                                   "null\n" + a + "\n[null]\nnull\r\n[null," + b + ",null]"}) {
    std::vector<Event> events;
    for (const Piece& piece : pieces_of(input, format_of(), 5)) events.push_back(piece.event);
    EXPECT_THAT(events, ElementsAre(Event{"t", a, "1"}, Event{"t", b, "2"})) << input;
    EXPECT_EQ(split(input).size(), 2U);
  }
  for (const char* nothing : {"", "\n", "[]", " [ \n ] ", "\xEF\xBB\xBF"}) {
    EXPECT_THAT(split(nothing), ElementsAre()) << nothing;
  }
}

TEST(Input, APayloadLosesOnlyTheWhiteSpaceBetweenTokens) {
  EXPECT_THAT(
      split(
          R"({ "type": "t", "id": 1, "s": " a \" } \u00e9\/", "n": [1.50, 1E400, 98765432109876543210] })"),
      ElementsAre(
          R"(1 {"type":"t","id":1,"s":" a \" } \u00e9\/","n":[1.50,1E400,98765432109876543210]})"));
}

TEST(Input, NestedObjectsOnLinesOfTheirOwnStayNested) {
  EXPECT_THAT(
      split("{\"type\":\"t\",\"id\":0,\"items\":[\n" + event(1) + ",\n" + event(2) + "\n]}"),
      ElementsAre(R"(1 {"type":"t","id":0,"items":[)" + event(1) + "," + event(2) + "]}"));
}

TEST(Input, ALineCutAnywhereTakesNoNeighbour) {
  const std::string line = R"({"type":"t","id":9,"a":[{"b":"x\"y"},[1],true],"c":{"d":{}}})";
  for (std::size_t size = 1; size < line.size(); ++size) {
    const std::string cut = line.substr(0, size);
    EXPECT_THAT(split(event(1) + "\n" + cut + "\n" + event(2) + "\n" + event(3) + "\n"),
                ElementsAre("1 " + event(1), "2 bad " + cut, "3 " + event(2), "4 " + event(3)));
    // An indented object below a `[` counts as its element.
    const std::string margin = cut.ends_with('[') ? "" : "  ";
    EXPECT_THAT(split(cut + "\r\n" + cut + "\r\n" + margin + event(2) + "\r\n" + cut),
                ElementsAre("1 bad " + cut, "2 bad " + cut, "3 " + event(2), "4 bad " + cut));
  }
}

TEST(Input, ALineThatLacksItsLastBraceIsNotCompletedByTheLineBeforeIt) {
  const std::string cut = R"({"type":"t","id":1,"a":{})";
  EXPECT_THAT(split(cut + "}\n" + cut + "\n"), ElementsAre("1 " + cut + "}", "2 bad " + cut));
}

TEST(Input, ALineThatIsNoEventIsOnePieceWithTheReason) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"hello", "not a JSON object"},
      {"42", "not a JSON object"},
      {"[1,2,3]", "not a JSON object"},
      {"[INFO] {\"a\":1}", "not a JSON object"},
      {R"({"id":1})", "no type: the field {type} is absent"},
      {R"({"type":"t","id":null})", "no id: the field {id} is null"},
      {R"({"type":"","id":1})", "no type: the field {type} is empty"},
      {R"({"type":"t","id":{}})", "must be text or a number"},
      {R"({"type":"t","id":1,"id":2})", "two different values"},
      {R"({"type":"t","id":1},"amount":5})", "not valid JSON"},
      {R"({"type":"t","id":1,})", "not valid JSON"},
      {R"({'type':'t','id':1})", "not valid JSON"},
      {"{\"type\":\"t\",\"id\":\"a\tb\"}", "a control character"},
      {R"({"type":"t","id":1,"x":1.e5})", "not valid JSON"},
      {R"({"type":"t","id":1,"x":1e})", "not valid JSON"},
      {R"({"type":"t","id":1,"x":[NaN]})", "near NaN"},
      {R"({"type":"t","id":1,"x":01})", "not valid JSON"},
      {R"({"type":"t","id":1,"x":1 2})", "not valid JSON"},
      {R"({"type":"t","id":1,"x":{"y":tru}})", "not valid JSON"},
      {R"({"type":"t","id":1,"x":"\q"})", "escape"},
      {"{\"type\":\"t\",\"id\":1,\"x\":\"\xE9\"}", "not UTF-8"}};
  for (const auto& [line, why] : cases) {
    const std::string input = line + "\n" + event(2) + "\n" + line + "\n";
    EXPECT_THAT(split(input), ElementsAre("1 bad " + line, "2 " + event(2), "3 bad " + line));
    EXPECT_THAT(pieces_of(input, format_of(), 100).at(0).fault, HasSubstr(why)) << line;
  }
}

TEST(Input, ABrokenIndentedObjectIsOnePieceAndItsPartsAreNoEvents) {
  const std::string tail = "  \"items\": [\n    " + event(7) + "\n  ]\n}";
  for (const char* head : {"{\n  \"type\": \"t\n", "{\n  \"a\": {\n",
                           "{\n  \"a\": 1\n  \"b\": 2,\n", "{\n  \"a\":\n    \"b\": 1\n  },\n"}) {
    EXPECT_THAT(split(head + tail + "\n" + event(2)),
                ElementsAre("1 bad " + (head + tail), testing::EndsWith(" " + event(2))));
  }
}

TEST(Input, ABadElementOfAnArrayCostsOnlyItself) {
  EXPECT_THAT(split("[true," + event(1) + R"(,"a,]",[{},2],{"x":?},)" + event(2) + ",7]"),
              ElementsAre("1 bad true", "1 " + event(1), R"(1 bad "a,]")", "1 bad {}", "1 bad 2",
                          R"(1 bad {"x":?})", "1 " + event(2), "1 bad 7"));
  EXPECT_THAT(split("[\n  {\"type\":\n  " + event(1) + ",\n  " + event(2) + "\n]"),
              ElementsAre("2 bad {\"type\":", "3 " + event(1), "4 " + event(2)));
}

TEST(Input, AnArrayThatIsCutShortSaysSo) {
  EXPECT_THAT(split("[" + event(1) + ",\n"), ElementsAre("1 " + event(1), "2 bad ["));
  EXPECT_THAT(split("[" + event(1) + ",{\"ty"), ElementsAre("1 " + event(1), "1 bad {\"ty"));
}

TEST(Input, APauseEndsALineButNeverAnEvent) {
  Texts seen;
  EventSplitter splitter(format_of(), [&](Piece& piece) { seen.push_back(describe(piece)); });
  const auto send = [&](const std::string& bytes) {
    seen.clear();
    splitter.feed(bytes).value();
    splitter.pause().value();
    return seen;
  };
  EXPECT_THAT(send(event(1)), ElementsAre("1 " + event(1)));
  EXPECT_THAT(send("\n{\"a\":\n" + event(2) + "\n"), ElementsAre("2 bad {\"a\":", "3 " + event(2)));
  EXPECT_FALSE(splitter.is_mid_event());
  EXPECT_THAT(send("{\n\"type\":"), ElementsAre());
  EXPECT_THAT(send("\"t\",\n"), ElementsAre());
  EXPECT_TRUE(splitter.is_mid_event());
  EXPECT_THAT(send("\"id\":3}\n"), ElementsAre("4 " + event(3)));
}

TEST(Input, AStreamThatIsNotUtf8IsRefusedWhole) {
  using namespace std::string_literals;
  for (const std::string& input : {"\xFF\xFE{\0\"\0"s, "{\0\"\0t\0\n\0"s, "\x1F\x8B\x08\0"s}) {
    EventSplitter splitter(format_of(), [](Piece&) { ADD_FAILURE(); });
    EXPECT_FALSE(splitter.feed(input) && splitter.finish());
  }
}

/// With `ustar` where a tar archive has it.
std::string padded_as_tar(std::string start) {
  start.resize(257);
  return start + "ustar\n" + event(2) + "\n";
}

TEST(Input, ATarArchiveIsRefusedWholeInAnyChunksWhateverItsFirstFileIsCalled) {
  for (const char* name : {"events.jsonl", "[2025] events.jsonl", "{new}"}) {
    for (const std::size_t chunk : {1, 7, 1000}) {
      const auto pieces =
          attempt([&] { return pieces_of(padded_as_tar(name), format_of(), chunk); });
      ASSERT_FALSE(pieces) << name << " in chunks of " << chunk;
      EXPECT_THAT(pieces.error().message, HasSubstr("it is a tar archive"));
    }
  }
}

TEST(Input, EventsBeforeTheZerosThatACrashLeftAreNoArchive) {
  EXPECT_THAT(split(padded_as_tar(event(1) + "\n")),
              ElementsAre("1 " + event(1), StartsWith("2 bad"), "3 " + event(2)));
}

std::string with(const std::string& value) { return R"({"type":"t","id":1,"x":)" + value + "}"; }

TEST(Input, ALongLineIsTheSameEventInAnyChunks) {
  const std::string line = with('"' + std::string(200'000, 'x') + '"');
  const std::vector<Piece> pieces =
      pieces_of(line + "\n" + line + line + "\r\n" + line, format_of(), 65'536);
  ASSERT_EQ(pieces.size(), 4U);
  for (const Piece& piece : pieces) EXPECT_EQ(piece.event.payload, line);
  EXPECT_EQ(pieces.back().line, 3);
}

std::string nested(std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); }

TEST(Limits, AnEventAtALimitIsTakenAndOnePastItKeepsItsFirstKilobyte) {
  const EventFormat format = format_of("[limits]\nevent_bytes = 5000\nname_bytes = 2000");
  const auto sized = [](std::size_t size) { return with('"' + std::string(size - 26, 'x') + '"'); };
  const auto named = [](std::size_t size) {
    return R"({"type":"t","id":")" + std::string(size, 'x') + "\"}";
  };
  const std::vector<std::array<std::string, 3>> cases{
      {sized(5000), sized(5001), "5000 (event_bytes"},
      {with(nested(999)), with(nested(1000)), "1000 (depth"},
      {named(2000), named(2001), "2000 (name_bytes"}};
  for (const auto& [at, past, name] : cases) {
    const std::string input = at + " \r\n" + past + "\r\n" + event(2);
    EXPECT_THAT(split(input, format),
                ElementsAre("1 " + at, "2 bad " + past.substr(0, 1024), "3 " + event(2)));
    EXPECT_THAT(pieces_of(input, format, 100).at(1).fault, HasSubstr(name));
    EXPECT_THAT(format.read(past).error().message, HasSubstr(name));
  }
}

TEST(Limits, OversizedEventsThatStartAlikeHaveDifferentDigests) {
  const EventFormat format = format_of("[limits]\nevent_bytes = 2000");
  const std::string a = with('"' + std::string(3000, 'x') + "a\"") + "\n";
  const std::string b = with('"' + std::string(3000, 'x') + "b\"") + "\n";
  const std::vector<Piece> pieces = pieces_of(a + b + a, format, 1000);
  ASSERT_EQ(pieces.size(), 3U);
  EXPECT_NE(pieces[0].digest, pieces[1].digest);
  EXPECT_EQ(pieces[0].digest, pieces[2].digest);
}

TEST(Limits, ReachedOnAnyByteOfCutLinesLeaveTheNextEventAlone) {
  for (int limit = 20; limit < 50; ++limit) {
    EXPECT_THAT(split("{\"type\":\"t\",\"a\":[\njunk\n" + event(1),
                      format_of("[limits]\nevent_bytes = " + std::to_string(limit))),
                ElementsAre(StartsWith("1 bad"), "2 bad junk", "3 " + event(1)));
  }
}

TEST(Limits, CutLinesDoNotAddUpToALimit) {
  std::string input;
  for (int i = 0; i < 1500; ++i) input += "{\"a\":\n";
  const Texts pieces = split(input + event(1), format_of("[limits]\nevent_bytes = 100"));
  ASSERT_EQ(pieces.size(), 1501U);
  EXPECT_THAT(pieces.back(), StartsWith("1501 {"));
  EXPECT_EQ(split(input + event(1)), pieces);
}

// NOLINTEND(performance-inefficient-string-concatenation)

}  // namespace
}  // namespace inorder
