#include "claims/provider_notice.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "draino/model/text.hpp"
#include "draino/policy/times.hpp"

namespace draino::drain {
namespace {

constexpr std::string_view kGkeMaintenanceTime = "cloud.google.com/scheduled-maintenance-time";
// A rebalance recommendation takes no node away, and neither does a freeze.
constexpr auto kNoticeTaints = std::to_array<std::string_view>({
    "cloud.google.com/impending-node-termination",
    "aws-node-termination-handler/spot-itn",
    "aws-node-termination-handler/scheduled-maintenance",
    "aws-node-termination-handler/asg-lifecycle-termination",
});
constexpr auto kAksEvents = std::to_array<std::string_view>({"Reboot", "Redeploy", "Preempt", "Terminate"});

void addMark(ProviderNotice& notice, const std::string& mark, std::optional<model::WallTime> time) {
  notice.text += (notice.text.empty() ? "" : ", ") + mark + (time ? " at " + model::formatTimestamp(*time) : "");
  notice.untimed |= !time;
  if (time) notice.deadline = std::min(notice.deadline.value_or(*time), *time);
}

void readAnnotation(const model::Node& node, ProviderNotice& notice) {
  if (!node.maintenance.deadline || node.maintenance.deadline->empty()) return;
  const auto time = policy::parseTime(*node.maintenance.deadline);
  if (time) return addMark(notice, std::string(model::names::kDeadline), *time);
  notice.error = "draino/deadline cannot be read: " + time.error().message;
}

void readGkeLabel(const model::Node& node, ProviderNotice& notice) {
  const std::string* text = node.labels.find(kGkeMaintenanceTime);
  if (text == nullptr || text->empty()) return;
  std::uint32_t seconds = 0;
  const auto [end, fault] = std::from_chars(text->data(), text->data() + text->size(), seconds);
  if (fault == std::errc() && end == text->data() + text->size())
    return addMark(notice, "GKE maintenance", model::WallTime(std::chrono::seconds(seconds)));
  notice.error = std::string(kGkeMaintenanceTime) + " cannot be read: " + model::quote(*text) + " is not Unix seconds";
}

/// As in `Preempt Scheduled: Wed, 26 Feb 2025 10:13:13 GMT.`
void readAksCondition(const model::Node& node, ProviderNotice& notice) {
  if (!node.maintenance.scheduledEvent) return;
  const std::string_view message = *node.maintenance.scheduledEvent;
  const std::string_view type = message.substr(0, message.find_first_of(" :"));
  if (std::ranges::count(kAksEvents, type) == 0) return;
  const std::size_t colon = message.find(':');
  addMark(notice, "AKS " + std::string(type),
          colon == std::string_view::npos ? std::nullopt : policy::parseHttpDate(message.substr(colon + 1)));
}

void readTaints(const model::Node& node, ProviderNotice& notice) {
  for (const std::string_view key : kNoticeTaints) {
    const auto found = std::ranges::find(node.taints, key, &model::Taint::key);
    if (found != node.taints.end())
      addMark(notice, "taint " + found->key + (found->value.empty() ? "" : '=' + found->value), std::nullopt);
  }
}

}  // namespace

ProviderNotice noticeOn(const model::Node& node) {
  ProviderNotice notice;
  for (const auto read : {readAnnotation, readGkeLabel, readAksCondition, readTaints}) read(node, notice);
  return notice;
}

model::WallTime deadlineOf(const NodeView& view) {
  const ProviderNotice notice = noticeOn(view.node());
  if (!notice.untimed) return notice.deadline.value_or(model::WallTime::max());
  const std::optional<model::WallTime> stored =
      view.record() == nullptr ? std::nullopt : view.record()->assumedDeadline;
  const model::WallTime assumed = stored.value_or(view.now().wall + kTimeOfUntimedNotice);
  return notice.deadline > assumed - kTimeOfUntimedNotice ? std::min(*notice.deadline, assumed) : assumed;
}

void recordNotice(const NodeView& view, model::Record& record) {
  ProviderNotice notice = noticeOn(view.node());
  if (notice.text.empty() || notice.text == record.notice) return;
  record.notice = std::move(notice.text);
  record.assumedDeadline = notice.untimed ? std::optional(view.now().wall + kTimeOfUntimedNotice) : std::nullopt;
}

}  // namespace draino::drain
