// `drainoctl roll status`.
#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <sstream>

#include "commands/roll/verbs.hpp"
#include "draino/model/text.hpp"
#include "output/display.hpp"
#include "output/work_output.hpp"

namespace draino::cli {
namespace {

constexpr model::Duration kWorkPoll = std::chrono::milliseconds(500);
constexpr model::Duration kSlowestWorkPoll = std::chrono::seconds(3);
// Long enough for an API server to restart, or for the service to be upgraded.
constexpr auto kLongestLapse = std::chrono::minutes(2);

std::string titleOf(const plan::Work& work) {
  if (model::isRequestPolicy(work.policy)) return "The work of " + work.policy;
  return work.roll().empty() ? "The planned work of " + work.policy
                             : fmt::format("Roll {} of {}", work.roll(), work.policy);
}

bool hasBegun(const plan::Work& work) {
  return work.report.name == work.roll();
}

bool hasStopped(const plan::Work& work) {
  return work.report.halted || (hasBegun(work) && work.report.left() == 0);
}

/// What the most urgent node is doing, or waits for.
std::string activityOf(const WorkReading& reading) {
  const std::vector<status::Node>* nodes = &reading.tenant.requests;
  if (!model::isRequestPolicy(reading.work.policy)) {
    const auto policy = std::ranges::find(reading.tenant.policies, reading.work.policy, &status::Policy::id);
    if (policy == reading.tenant.policies.end()) return {};
    nodes = &policy->nodes;
  }
  const auto first = [&](bool failed) {
    return std::ranges::find_if(*nodes, [&](const status::Node& each) {
      const auto is = [&](drain::Why why) { return each.why == toString(why); };
      using enum drain::Why;
      return each.planned && !is(Writing) && !is(Halted) && (is(TurnFailed) || is(RepairFailed)) == failed;
    });
  };
  const auto node = first(false) != nodes->end() ? first(false) : first(true);
  return node == nodes->end() ? "" : fmt::format("{} is {}: {}", node->name, node->state, node->reason);
}

/// On a terminal, lines that are drawn again in place. Elsewhere, each line when it changes.
class WorkDisplay {
 public:
  explicit WorkDisplay(const Console& console) : console_(console) {}

  void show(const WorkReading& reading, const std::string& fault) {
    const plan::Work& work = reading.work;
    std::ostringstream frame;
    const Console framed{console_.in, frame,           console_.err,
                         true,        console_.colour, console_.terminal ? console_.width : 0};
    printWrapped(framed, "", shown(titleOf(work) + ": " + (hasBegun(work) ? countsOf(work.report) : "not begun")));
    if (!hasStopped(work)) {
      if (work.report.paused) printStop(work.policy, work.report, framed);
      if (const std::string activity = activityOf(reading); !activity.empty() && !work.report.paused)
        printWrapped(framed, "  ", shown(activity));
    }
    std::vector<std::string> notes = reading.tenant.warnings;
    if (work.textRejected && !hasStopped(work))
      notes.emplace_back(
          "the ConfigMap's present text is rejected, so the last accepted one goes on; see drainoctl status");
    if (!reading.absence.empty()) notes.push_back(reading.absence);
    if (!fault.empty()) notes.push_back("this may be out of date: " + fault);
    printNotes(framed, notes);
    print(frame.str());
  }

 private:
  static std::string countsOf(const drain::RollReport& report) {
    std::string text = progressText(report) + " done";
    if (report.failed > 0) text += fmt::format(", {} failed", report.failed);
    if (report.skipped > 0) text += fmt::format(", {} skipped", report.skipped);
    const auto restarted = std::ranges::count_if(report.gangs, [](const auto& gang) { return gang.restarts > 0; });
    if (!report.gangs.empty() && report.moreGangs == 0)
      text += fmt::format(", {} of {} restarted", restarted, counted(report.gangs.size(), "gang", "gangs"));
    if (!report.wave.empty()) text += ", in wave " + report.wave;
    return text;
  }

  void print(std::string frame) {
    if (frame == last_) return;
    if (console_.terminal) {
      if (!last_.empty()) console_.out << fmt::format("\x1b[{}F\x1b[J", std::ranges::count(last_, '\n'));
      console_.out << frame;
    } else {
      const std::vector<std::string_view> known = model::split(last_, '\n');
      for (const std::string_view line : model::split(frame, '\n')) {
        if (std::ranges::count(known, line) == 0) console_.out << line << '\n';
      }
    }
    console_.out.flush();
    last_ = std::move(frame);
  }

  const Console& console_;
  std::string last_;
};

/// The service counts only what is left of work that is no roll, so the rest is counted here.
class WorkTally {
 public:
  void count(plan::Work& work) {
    drain::RollReport& report = work.report;
    if (!work.roll().empty()) return;
    most_ = std::max(most_, report.total);
    report.done = most_ - report.total;
    report.total = most_;
  }

  /// Once it has ended, the nodes' turns tell how.
  static void countTurns(WorkReading& reading) {
    drain::RollReport& report = reading.work.report;
    const auto count = [&](drain::TurnOutcome outcome) {
      return static_cast<std::size_t>(std::ranges::count(reading.turns, outcome, &drain::TurnReport::outcome));
    };
    report.done = count(drain::TurnOutcome::Done);
    report.failed = std::max(report.failed, count(drain::TurnOutcome::Failed));
    report.skipped = count(drain::TurnOutcome::Skipped);
    report.total = report.done + report.failed + report.skipped;
  }

 private:
  std::size_t most_ = 0;
};

model::Result<WorkReading> readProgress(WorkReader& reader, const WorkReading* last, WorkTally& tally) {
  const auto needsTurns = [](const plan::Work& work) {
    return work.roll().empty() && !model::isRequestPolicy(work.policy) && hasStopped(work) && !work.report.halted;
  };
  auto reading = last != nullptr ? reader.readAgain(*last) : reader.read();
  if (reading && needsTurns(reading->work)) reading = reader.readWithTurns();
  if (!reading) return reading;
  if (auto fault = requireWork(reading->work)) return *fault;
  needsTurns(reading->work) ? WorkTally::countTurns(*reading) : tally.count(reading->work);
  return reading;
}

struct Ending {
  std::string_view word;
  std::string text;
};

bool selectsNoNode(const WorkReading& reading) {
  const auto policy = std::ranges::find(reading.tenant.policies, reading.work.policy, &status::Policy::id);
  return policy != reading.tenant.policies.end() && policy->selectedNodes == 0;
}

Ending endingOf(const WorkReading& reading, bool fromSnapshot) {
  const plan::Work& work = reading.work;
  const drain::RollReport& report = work.report;
  if (report.halted) return {"halted"};
  if (!hasStopped(work)) {
    const std::string left =
        hasBegun(work) ? counted(report.left(), "node is", "nodes are") + " left" : "it has not begun";
    if (fromSnapshot) return {"under-way", fmt::format("Not complete: {}.", left)};
    return {"timed-out", fmt::format("Timed out: {}. This command has stopped nothing.", left)};
  }
  if (work.textRejected) {
    return {"rejected",
            "Not complete: the ConfigMap's present text is rejected, so this is the work of an earlier one. "
            "See drainoctl status."};
  }
  if (report.skipped > 0) {
    return {"skipped", fmt::format("Not complete: {} skipped. See drainoctl roll report.",
                                   counted(report.skipped, "node was", "nodes were"))};
  }
  if (report.total == 0 && selectsNoNode(reading))
    return {"no-nodes", "Not complete: the policy selects no node. Check its nodeSelector and its grant."};
  if (report.failed > 0) {
    return {"complete", fmt::format("Complete, with {} that maxFailed tolerates or a person has excused. "
                                    "See drainoctl roll report.",
                                    counted(report.failed, "failed turn", "failed turns"))};
  }
  return {"complete", report.total == 0 ? "Complete: no node is due." : "Complete."};
}

Exit printEnding(const Invocation& call, const WorkReading& reading, bool fromSnapshot) {
  const plan::Work& work = reading.work;
  const Ending ending = endingOf(reading, fromSnapshot);
  const bool complete = ending.word == "complete";
  if (call.json) {
    using yaml::Node;
    Node json = workAsJson(work.policy, work.report);
    json.add("policy", Node::string(work.policy)).add("result", Node::string(ending.word));
    call.console.out << yaml::toJson(json, 2) << '\n';
    if (!reading.absence.empty()) call.console.err << "drainoctl: warning: " << shown(reading.absence) << '\n';
  } else if (work.report.halted) {
    printStop(work.policy, work.report, call.console);
  } else {
    printWrapped(call.console, "", ending.text, complete ? style::kGreen : style::kRed);
  }
  return complete ? Exit::Fine : Exit::Finding;
}

}  // namespace

Exit followWork(const Invocation& call, Source& source, WorkReader& reader) {
  using Clock = std::chrono::steady_clock;
  const auto timeout = model::parseDuration(call.line.last("timeout", "0"));
  if (!timeout) return call.trouble("--timeout: " + timeout.error().message);
  const Clock::time_point end = *timeout > model::Duration::zero() ? Clock::now() + *timeout : Clock::time_point::max();
  const bool fromSnapshot = !source.snapshotName().empty();
  source.follow();
  WorkTally tally;
  auto reading = readProgress(reader, nullptr, tally);
  if (!reading) return call.trouble(reading.error().message);
  WorkDisplay display(call.console);
  Clock::time_point lastWell = Clock::now();
  model::Duration rest = kWorkPoll;
  std::string fault;
  while (true) {
    if (!call.json) display.show(*reading, fault);
    if (hasStopped(reading->work) || fromSnapshot || Clock::now() >= end || !call.console.out) break;
    const std::string& lapse = fault.empty() ? reading->absence : fault;
    if (lapse.empty()) lastWell = Clock::now();
    if (Clock::now() > lastWell + kLongestLapse) return call.trouble("the work cannot be followed: " + shown(lapse));
    source.idle(rest);
    const Clock::time_point started = Clock::now();
    auto next = readProgress(reader, &*reading, tally);
    // A large cluster takes a while to judge, and the watches run only in between.
    rest = std::clamp(std::chrono::floor<model::Duration>(Clock::now() - started), kWorkPoll, kSlowestWorkPoll);
    fault = next ? "" : next.error().message;
    if (next) reading = std::move(next);
  }
  if (call.json && !fault.empty()) call.console.err << "drainoctl: warning: " << shown(fault) << '\n';
  return printEnding(call, *reading, fromSnapshot);
}

}  // namespace draino::cli
