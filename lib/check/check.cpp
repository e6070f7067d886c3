#include "inorder/check.hpp"

#include <utility>

#include "check/diagnose.hpp"
#include "check/lab.hpp"
#include "check/sample.hpp"
#include "check/search.hpp"

namespace inorder {
namespace checking {
namespace {

std::vector<Delivery> deliveries(const Sample& sample, const Plan& plan) {
  std::vector<Delivery> all;
  all.reserve(plan.size());
  for (const Turn& turn : plan) all.push_back({sample[turn.position], turn.position, turn.restart});
  return all;
}

Finding finding_of(Lab& lab, const Rules& rules, const Sample& sample, Shrunk shrunk) {
  Fault& fault = shrunk.fault;
  const Positions events = events_of(fault.plan);
  Diagnosis diagnosis = diagnose(lab, rules, sample, fault);
  return {.cause = diagnosis.cause,
          .events = events.size(),
          .minimal = shrunk.minimal,
          .in_part = shrunk.in_part,
          .a = deliveries(sample, plan_of(events)),
          .b = deliveries(sample, fault.plan),
          .differences = std::move(fault.differences),
          .began = lab.began(),
          .ended = fault.ended,
          .cure = diagnosis.cure,
          .advice = std::move(diagnosis.advice)};
}

CheckReport report_on(const std::function<Rules()>& make_rules, std::span<const Event> events,
                      const CheckOptions& options) {
  const Budget budget(options.budget);
  const Rules rules = make_rules();
  if (const std::optional<RuleFault> fault = rules.find_fault()) {
    throw Exception(Code::bad_rules, "rule \"" + fault->rule + "\": " + fault->message);
  }
  if (events.empty()) throw Exception(Code::bad_call, "there are no events to check");
  const Sample sample(rules, events);
  if (sample.movable().empty()) {
    throw Exception(Code::bad_call,
                    "nothing was checked: every event is half a turn or more from the `first` of "
                    "its `wrap` counter");
  }

  CheckReport report;
  Coverage& coverage = report.coverage;
  coverage.events = sample.movable().size();
  coverage.left_out = events.size() - coverage.events;
  coverage.seed = options.seed;
  Lab lab(make_rules, sample, options);
  lab.survey(coverage);
  if (!sample.is_read()) {
    throw Exception(Code::bad_call,
                    coverage.first_error.empty()
                        ? "nothing was checked: no rule takes any of the events"
                        : "nothing was checked: no rule can read any of the events; event " +
                              coverage.first_error);
  }
  if (std::optional<Shrunk> shrunk = search(lab, sample, options, budget, coverage)) {
    report.finding = finding_of(lab, rules, sample, std::move(*shrunk));
  }
  return report;
}

}  // namespace
}  // namespace checking

Result<CheckReport> check(const std::function<Rules()>& make_rules, std::span<const Event> events,
                          const CheckOptions& options) {
  Result<CheckReport> report =
      attempt([&] { return checking::report_on(make_rules, events, options); });
  if (!report && report.error().code == Code::full) {
    return Error{Code::full, "the sample does not fit a store in memory: check fewer events"};
  }
  return report;
}

Result<CheckReport> check(const Rules& rules, std::span<const Event> events,
                          const CheckOptions& options) {
  return check([&] { return rules; }, events, options);
}

}  // namespace inorder
