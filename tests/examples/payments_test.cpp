#include <gmock/gmock.h>
#include <google/protobuf/util/json_util.h>

#include <set>

#include "examples/disorder.hpp"
#include "inorder/check_matcher.hpp"
#include "payments/rules.hpp"
#include "support/process.hpp"
#include "support/rows.hpp"
#include "support/temp_dir.hpp"

namespace inorder::test {
namespace {

using payments::Delivery;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::int64_t start = 1'767'225'600;

/// Payment N is for N euros. By N % 4 it is left open, succeeds, fails, or fails and then succeeds.
std::vector<Delivery> deliveries(int count) {
  std::vector<Delivery> all;
  const auto add = [&]() -> Delivery& {
    all.emplace_back();
    all.back().set_id("e" + std::to_string(all.size()));
    return all.back();
  };
  for (int number = 1; number <= count; ++number) {
    payments::PaymentCreated payment;
    payment.set_id("p" + std::to_string(number));
    payment.mutable_created_at()->set_seconds(start - 30);
    payment.set_amount(std::int64_t{number} * 100);
    payment.set_currency("EUR");
    *add().mutable_created() = payment;
    const auto about_payment = [&](auto* outcome) {
      outcome->set_id(payment.id());
      *outcome->mutable_payment() = payment;
      return outcome;
    };
    if (number % 4 >= 2) {
      about_payment(add().mutable_failed())->mutable_failed_at()->set_seconds(start - 20);
    }
    if (number % 2 == 1) {
      about_payment(add().mutable_succeeded())->mutable_succeeded_at()->set_seconds(start - 10);
    }
  }
  return all;
}

/// One arrives every two seconds.
Lines recording(std::vector<Delivery> all) {
  Lines lines;
  for (Delivery& delivery : all) {
    delivery.mutable_arrived_at()->set_seconds(start + 2 * std::ssize(lines));
    EXPECT_TRUE(google::protobuf::util::MessageToJsonString(delivery, &lines.emplace_back()).ok());
  }
  return lines;
}

std::set<std::string> receipts_in(const std::string& output) {
  std::set<std::string> receipts;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("receipt")) receipts.insert(line);
  }
  return receipts;
}

class Payments : public testing::Test {
 protected:
  TempDir dir_;
  std::filesystem::path db_ = dir_ / "payments.db";
};

TEST_F(Payments, AllThreeWaysEndAlikeFromShuffledAndRepeatedEventsWithAKillInTheMiddle) {
  constexpr int count = 40;
  const Lines lines = recording(disordered(deliveries(count), 1));
  Process killed({PAYMENTS, db_});
  killed.feed(joined(std::span(lines).first(lines.size() / 2)));
  killed.read_until("receipt");
  killed.signal(SIGKILL);
  const std::string before = killed.wait().out;
  const Finished again = run({PAYMENTS, db_}, joined(lines));
  ASSERT_EQ(again.status, 0) << again.err;

  Lines table;
  std::set<std::string> receipts;
  for (int number = 1; number <= count; ++number) {
    const std::array states{"created", "succeeded", "failed", "succeeded"};
    std::ostringstream row;
    row << 'p' << number << '|' << number << "00|EUR|" << states.at(number % 4) << "|3";
    table.push_back(row.str());
    std::ostringstream receipt;
    receipt << "receipt p" << number << ": " << number << "00 EUR";
    if (number % 2 == 1) receipts.insert(receipt.str());
  }
  EXPECT_EQ(rows(db_,
                 "SELECT id, amount, currency, state, count(*) FROM payments "
                 "GROUP BY 1, 2, 3, 4 ORDER BY amount"),
            table);
  EXPECT_EQ(receipts_in(before + again.out), receipts);
  EXPECT_THAT(rows(db_, "SELECT * FROM inorder_pending"), IsEmpty());
}

TEST_F(Payments, AnOutcomeTwoSecondsEarlyWaitsNotAtAllOrTwoSecondsOrUntilItsSecondReplay) {
  const std::vector<Delivery> one = deliveries(1);
  EXPECT_EQ(run({PAYMENTS, db_}, joined(recording({one[1], one[0]}))).out,
            "receipt p1: 100 EUR\n"
            "self-contained    mean delay 0.0 s, longest 0.0 s\n"
            "ordered-log       mean delay 2.0 s, longest 2.0 s\n"
            "delay-and-replay  mean delay 6.0 s, longest 6.0 s\n");
}

TEST_F(Payments, ABareOutcomeGetsItsAmountFromTheLog) {
  std::vector<Delivery> one = deliveries(1);
  one[1].mutable_succeeded()->clear_payment();
  EXPECT_THAT(run({PAYMENTS, db_}, joined(recording({one[1], one[0]}))).out,
              HasSubstr("receipt p1: 100 EUR\n"));
}

TEST_F(Payments, ACrashBetweenTheCommitAndThePrintingLosesNoReceipt) {
  Process crashing({PAYMENTS, db_});
  crashing.close_output();
  crashing.feed(joined(recording(deliveries(1))));
  ASSERT_EQ(crashing.finish().status, 128 + SIGPIPE);
  ASSERT_THAT(rows(db_, "SELECT DISTINCT state FROM payments"), ElementsAre("succeeded"));

  EXPECT_THAT(receipts_in(run({PAYMENTS, db_}).out), ElementsAre("receipt p1: 100 EUR"));
  EXPECT_THAT(receipts_in(run({PAYMENTS, db_}).out), IsEmpty());
}

TEST_F(Payments, TheCheckerFindsNoFault) {
  std::vector<Event> events;
  for (const Delivery& each : deliveries(4)) events.push_back(payments::event_from(each));
  EXPECT_THAT(payments::rules(), WorksInAnyOrder(events, {.store = payments::options()}));
}

}  // namespace
}  // namespace inorder::test
