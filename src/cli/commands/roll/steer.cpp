// `drainoctl roll pause` and `resume`.
#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "commands/roll/verbs.hpp"
#include "draino/kube/annotations.hpp"
#include "draino/kube/json.hpp"
#include "draino/kube/kinds.hpp"
#include "draino/model/names.hpp"
#include "draino/plan/steering.hpp"
#include "draino/status/problems.hpp"
#include "output/display.hpp"
#include "output/work_output.hpp"

namespace draino::cli {
namespace {

constexpr auto kSteeringPatience = std::chrono::seconds(20);
constexpr model::Duration kSteeringPoll = std::chrono::milliseconds(200);
constexpr int kMostControlWrites = 20;
constexpr std::size_t kMostShownFailures = 5;

bool fitsAnnotation(const model::RollControl& control) {
  return kube::encodeRollControl(control).size() <= kube::kMostRollControlBytes;
}

/// Returns false if someone else has changed the annotation since `before` was read.
model::Result<bool> replaceControl(Source& source, const ObjectName& holder, const model::RollControl& before,
                                   const model::RollControl& after) {
  if (!fitsAnnotation(after))
    return model::Error{"draino/roll-control has no room for that; ignore fewer namespaces, or remove the annotation"};
  const std::string text = after == model::RollControl() ? "" : kube::encodeRollControl(after);
  // The service's status changes a ConfigMap's version all the time.
  for (int tries = 0; tries < kMostControlWrites; ++tries) {
    kube::Reply found = source.get(holder);
    if (!found.ok()) return model::Error{found.message};
    const auto stored = kube::decodeText(std::move(found.body), [](const kube::Json& object) {
      const kube::Json text = object["metadata"]["annotations"][model::names::kRollControl];
      return std::pair(object["metadata"]["resourceVersion"].text(),
                       text ? kube::decodeRollControl(text.view()) : model::RollControl());
    });
    if (!stored) return stored.error();
    if (stored->second != before || after == before) return stored->second == before;
    const kube::Reply reply = source.annotate(holder, stored->first, {{model::names::kRollControl, text}});
    if (reply.ok()) return true;
    if (reply.status != 409) return model::Error{reply.message};
  }
  return false;
}

/// Writes until the control says what was asked. More excuses than it has room for go in rounds.
class Steerer {
 public:
  Steerer(const Invocation& call, Source& source, WorkReader& reader, bool pauses)
      : call_(call), source_(source), reader_(reader), steering_{pauses} {
    for (const std::string& ns : call.line.all("ignore-namespace")) steering_.ignoredNamespaces.insert(ns);
  }

  Exit run() {
    auto first = read();
    if (!first) return call_.trouble(first.error().message);
    const plan::Work& work = first->work;
    if (steering_.paused && !work.exists())
      return call_.trouble(requireWork(work).value_or(model::Error{shown(work.policy) + " is gone"}).message);
    // The end of a pause must not give maxFailed a new start.
    const bool excuses = !steering_.paused && (work.report.halted || !work.report.paused);
    toExcuse_ = excuses ? work.failureCount : 0;
    if (!steering_.paused) controlPlaneExcuse_ = work.controlPlaneExcuse;
    if (const auto fault = steer(*first)) return call_.trouble(fault->message);
    print(*first);
    return Exit::Fine;
  }

 private:
  model::Result<WorkReading> read() {
    auto reading = reader_.read();
    if (reading || !steering_.paused || !reader_.asTenant()) return reading;
    // A pause is wanted most when things go wrong.
    auto alone = reader_.readWithoutService();
    if (!alone) return reading;
    alone->absence = reading.error().message;
    return alone;
  }

  std::optional<model::Error> steer(WorkReading reading) {
    using Clock = std::chrono::steady_clock;
    Clock::time_point giveUpAt = Clock::now() + kSteeringPatience;
    while (true) {
      model::RollControl next = plan::steered(reading.control, reading.work, steering_);
      const std::size_t added = addExcuses(reading.work, next);
      const auto replaced = replaceControl(source_, reader_.controlHolder(), reading.control, next);
      if (!replaced) return replaced.error();
      if (*replaced) {
        excused_ += added;
        if (added > 0) giveUpAt = Clock::now() + kSteeringPatience;
        if (added == reading.work.failureCount) toExcuse_ = excused_;
        written_ = std::move(next);
        // Left there, it would excuse the loss of the next control-plane node too.
        const bool mustTidy = written_.excused.contains(controlPlaneExcuse_) && reading.absence.empty();
        if (excused_ == toExcuse_ && !mustTidy) return std::nullopt;
      }
      if (Clock::now() > giveUpAt) {
        return model::Error{*replaced ? "the service has yet to take in the excuses so far; run this again once it has"
                                      : "others keep changing draino/roll-control; try again"};
      }
      source_.idle(kSteeringPoll);
      auto fresh = read();
      if (!fresh) return fresh.error();
      reading = std::move(*fresh);
    }
  }

  /// Never more than there were at first: a failure that comes meanwhile is not this command's to excuse.
  std::size_t addExcuses(const plan::Work& work, model::RollControl& control) const {
    if (!controlPlaneExcuse_.empty() && work.controlPlaneExcuse == controlPlaneExcuse_)
      control.excused.insert(controlPlaneExcuse_);
    std::size_t added = 0;
    for (const std::string& id : work.failureIds) {
      if (excused_ + added == toExcuse_) break;
      control.excused.insert(id);
      if (!fitsAnnotation(control)) {
        control.excused.erase(id);
        break;
      }
      ++added;
    }
    return added;
  }

  void print(const WorkReading& before) const {
    const plan::Work& work = before.work;
    const model::RollControl::OfPolicy* entry = written_.of(work.policy, "");
    std::vector<std::string> ignored;
    if (entry != nullptr) ignored.assign(entry->ignoredNamespaces.begin(), entry->ignoredNamespaces.end());
    if (!before.absence.empty()) warn(before.absence + "; this takes effect once it runs");
    if (!before.control.error.empty())
      warn("draino/roll-control could not be read, and is written anew; any other policy stays paused");
    if (!call_.json) return printText(work, ignored);
    using yaml::Node;
    Node json = Node::map();
    json.add("policy", Node::string(work.policy)).add("paused", Node::boolean(steering_.paused));
    json.add("excused", Node::number(excused_)).add("ignoredNamespaces", textList(ignored));
    call_.console.out << yaml::toJson(json, 2) << '\n';
  }

  void printText(const plan::Work& work, const std::vector<std::string>& ignored) const {
    const Console& console = call_.console;
    const auto say = [&](const std::string& text) { printWrapped(console, "", shown(text)); };
    const std::size_t named = std::min({excused_, work.report.failures.size(), kMostShownFailures});
    for (std::size_t index = 0; index < named; ++index)
      say("Excused " + status::failureText(work.report.failures[index]));
    if (excused_ > named) say("Excused " + counted(excused_ - named, "more failure", "more failures"));
    if (!controlPlaneExcuse_.empty()) say("Excused the control-plane node that is gone and not replaced");
    if (!ignored.empty()) say(fmt::format("No turn waits for the pods of: {}", fmt::join(ignored, ", ")));
    if (steering_.paused) return printStop(work.policy, {.paused = true}, console);
    const bool wasStopped = work.report.halted || work.report.paused || !controlPlaneExcuse_.empty();
    say(work.policy + (wasStopped ? " is resumed." : " was neither paused nor halted."));
  }

  void warn(const std::string& text) const { call_.console.err << "drainoctl: warning: " << shown(text) << '\n'; }

  const Invocation& call_;
  Source& source_;
  WorkReader& reader_;
  plan::Steering steering_;
  std::size_t toExcuse_ = 0;
  std::size_t excused_ = 0;
  std::string controlPlaneExcuse_;
  model::RollControl written_;
};

}  // namespace

Exit pauseWork(const Invocation& call, Source& source, WorkReader& reader) {
  return Steerer(call, source, reader, true).run();
}

Exit resumeWork(const Invocation& call, Source& source, WorkReader& reader) {
  return Steerer(call, source, reader, false).run();
}

}  // namespace draino::cli
