#include "announce.hpp"

namespace draino::controller {
namespace {

Level levelOf(drain::Notice::Kind kind) {
  const drain::Severity severity = drain::infoOf(kind).severity;
  if (severity == drain::Severity::Error) return Level::Error;
  return severity == drain::Severity::Warning ? Level::Warning : Level::Info;
}

}  // namespace

void announce(const Context& context, const drain::Notice& notice) {
  const Level level = levelOf(notice.kind);
  const std::string reason(drain::toString(notice.kind));
  context.telemetry.noticed(notice);
  context.telemetry.log(level, notice.message,
                        {{"event", reason},
                         {"tenant", std::string(drain::tenantOf(notice.policy))},
                         {"policy", notice.policy},
                         {"node", notice.node},
                         {"pod", notice.pod ? notice.pod->ns + '/' + notice.pod->name : ""}});
  if (notice.node.empty()) return;
  using Kind = kube::Subject::Kind;
  const kube::Subject subject = notice.pod ? kube::Subject{Kind::Pod, notice.pod->ns, notice.pod->name, notice.pod->uid}
                                           : kube::Subject{.kind = Kind::Node, .name = notice.node};
  // A pod's event is read in the pod's namespace, where another tenant's policy is not to be named.
  const bool namesPolicy = !notice.policy.empty() && (!notice.pod || drain::tenantOf(notice.policy).empty() ||
                                                      drain::tenantOf(notice.policy) == notice.pod->ns);
  const std::string message = namesPolicy ? "policy " + notice.policy + ": " + notice.message : notice.message;
  const kube::Event event{subject, reason, message, level != Level::Info, std::string(drain::tenantOf(notice.policy))};
  context.writer.recordEvent(event, [&context, event, node = notice.node](const model::Outcome& outcome) {
    if (outcome.kind != model::Outcome::Kind::Refused) return;
    if (event.subject.kind == Kind::Node || !event.warning) return context.faults.report("events", outcome.message);
    // A namespace that is terminating takes no events, so the warning goes on the node.
    kube::Event onNode = event;
    onNode.subject = {.kind = Kind::Node, .name = node};
    onNode.message = "pod " + event.subject.ns + '/' + event.subject.name + ": " + event.message;
    context.writer.recordEvent(onNode);
  });
}

}  // namespace draino::controller
