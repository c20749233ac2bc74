#include "draino/kube/cordon_writer.hpp"

#include "draino/kube/json.hpp"
#include "json/unparsed.hpp"

namespace draino::kube {
namespace {

/// The API server takes it from the User-Agent.
constexpr std::string_view kOwnFieldManager = "draino";

bool managesCordon(const Json& entry) {
  const std::string_view fields = entry["fieldsV1"][kUnparsed].view();
  if (fields.find("f:unschedulable") == fields.npos) return false;
  const auto found =
      decodeText(std::string(fields), [](const Json& root) { return root["f:spec"].has("f:unschedulable"); });
  return found && *found;
}

/// An entry's time is that of its manager's last write, so this may say no wrongly.
bool wasTakenOver(const Json& entry, const model::Node& node) {
  if (!node.record || (node.record->ownCordon && !node.record->adopted)) return false;
  const model::Record& record = *node.record;
  const std::optional<model::WallTime> written = entry["time"].time();
  return written && *written <= (record.repair ? record.repair->startedAt : record.cordonedAt);
}

}  // namespace

CordonWriter cordonWriterOf(const Json& object, const model::Node& node) {
  bool own = false;
  bool foreign = false;
  object["metadata"]["managedFields"].forEach([&](const Json& entry) {
    if (!managesCordon(entry)) return;
    if (entry["manager"].view() == kOwnFieldManager) {
      own = true;
    } else if (!wasTakenOver(entry, node)) {
      foreign = true;
    }
  });
  if (foreign) return CordonWriter::SomeoneElse;
  return own ? CordonWriter::Draino : CordonWriter::Unknown;
}

}  // namespace draino::kube
