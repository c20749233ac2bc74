#include "commands/dashboard/feed.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "draino/kube/json_writer.hpp"

namespace draino::cli::dashboard {
namespace {

constexpr auto kFirstWait = std::chrono::milliseconds(800);
constexpr auto kWantedFor = std::chrono::seconds(3);
constexpr std::size_t kMostDocuments = 32;

}  // namespace

std::shared_ptr<const Feed::Document> Feed::ask(const std::string& name) {
  std::unique_lock lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (entries_.size() >= kMostDocuments && !entries_.contains(name)) {
    entries_.erase(std::ranges::min_element(entries_, {}, [](const auto& each) { return each.second.askedAt; }));
  }
  Entry& entry = entries_[name];
  // One that nobody kept asking for has not been kept current. While nothing can be read, it is the best there is.
  if (entry.askedAt + kWantedFor < now && entry.againAt < now && doubt_.empty()) entry.document = nullptr;
  entry.askedAt = now;
  const auto made = [&] { return entries_.contains(name) && entries_.at(name).document != nullptr; };
  return published_.wait_for(lock, kFirstWait, made) ? entries_.at(name).document : nullptr;
}

std::vector<std::string> Feed::due() {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  std::vector<std::string> names;
  for (const auto& [name, entry] : entries_) {
    if (entry.askedAt + kWantedFor >= now && entry.againAt <= now) names.push_back(name);
  }
  return names;
}

void Feed::publish(const std::string& name, model::Result<std::string> content, Clock::time_point againAt) {
  std::string tag = fmt::format("\"{:x}\"", std::hash<std::string>()(content ? *content : content.error().message));
  auto document = std::make_shared<const Document>(Document{std::move(content), std::move(tag)});
  const std::lock_guard lock(mutex_);
  if (const auto found = entries_.find(name); found != entries_.end()) {
    found->second.document = std::move(document);
    found->second.againAt = againAt;
  }
  published_.notify_all();
}

void Feed::confirm(Clock::time_point nextBy) {
  const std::lock_guard lock(mutex_);
  confirmedAt_ = Clock::now();
  nextBy_ = nextBy;
  doubt_.clear();
}

void Feed::doubt(std::string cause) {
  const std::lock_guard lock(mutex_);
  doubt_ = std::move(cause);
}

std::string Feed::freshness() const {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  kube::JsonWriter json;
  json.beginObject().field("ageSeconds", std::chrono::floor<std::chrono::seconds>(now - confirmedAt_).count());
  return json.field("doubt", doubt_.empty() && now > nextBy_ ? "the cluster is slow to answer" : doubt_)
      .endObject()
      .take();
}

}  // namespace draino::cli::dashboard
