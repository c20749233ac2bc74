#include "reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "draino/model/text.hpp"
#include "draino/policy/spelling.hpp"

namespace draino::policy {
namespace {

constexpr std::size_t kMostFindings = 100;
constexpr std::size_t kLongestList = 256;
/// Bounds the time to read, and the memory kept, when aliases repeat long values.
constexpr std::size_t kMostValueBytes = 2 * kMaxTextBytes;

}  // namespace

std::string Diagnostic::text() const {
  std::string place = key;
  if (line != 0) place += fmt::format("{}{}:{}", key.empty() ? "" : ":", line, column);
  return place + (place.empty() ? "" : ": ") + message + (fix.empty() ? "" : "; " + fix);
}

void Reader::enter(std::string_view configMapKey, std::string source) {
  configMapKey_ = model::printable(configMapKey);
  source_ = std::move(source);
}

void Reader::read(const Key& key, const yaml::Node& value, Policy& policy) {
  // A list whose items are all commented out is as good as unset.
  if (key.shape == Key::Shape::List && value.isNull()) return;
  within(key, [&] { key.read(*this, value, policy); });
}

void Reader::count(const Policy& policy, const Policy& defaults, std::size_t offset) {
  if (size_.excess()) return;
  size_.add(policy, defaults);
  lastCounted_ = offset;
}

void Reader::count(const Workloads& rules, std::size_t offset) {
  if (size_.excess()) return;
  size_.add(rules);
  lastCounted_ = offset;
}

Diagnostic Reader::describe(std::size_t offset, const std::string& message, std::string fix) const {
  Diagnostic finding{configMapKey_, 0, 0, message, std::move(fix)};
  if (offset != kNowhere && !flags_) {
    const yaml::Position position = yaml::positionAt(source_, offset);
    finding.line = position.line;
    finding.column = position.column;
  }
  if (key_ == nullptr) return finding;
  finding.message = flags_ ? fmt::format("--{}: {}", key_->flag, message) : fmt::format("{}: {}", key_->name, message);
  if (finding.fix.empty()) {
    finding.fix = flags_ ? fmt::format("for example, --{}=\"{}\"", key_->flag, key_->example)
                         : fmt::format("for example, {}: {}", key_->name, key_->example);
  }
  return finding;
}

void Reader::error(std::size_t offset, const std::string& message, std::string fix) {
  if (++errorCount_ <= kMostFindings) errors_.push_back(describe(offset, message, std::move(fix)));
}

void Reader::error(const yaml::Node& scalar, const model::Error& fault, std::string fix) {
  if (errorCount_ >= kMostFindings) {
    ++errorCount_;
  } else if (flags_) {
    const std::string place = fault.offset == 0 ? "" : fmt::format(" (at character {})", fault.offset + 1);
    error(kNowhere, fault.message + place, std::move(fix));
  } else {
    const std::string_view before = std::string_view(scalar.text).substr(0, fault.offset);
    error(yaml::offsetInScalar(source_, scalar, before), fault.message, std::move(fix));
  }
}

void Reader::warning(std::size_t offset, const std::string& message, std::string fix) {
  if (warnings_.size() < kMostFindings) warnings_.push_back(describe(offset, message, std::move(fix)));
}

std::vector<Diagnostic> Reader::takeErrors() {
  if (const auto excess = size_.excess(); excess && errorCount() == 0)
    error(lastCounted_, *excess, "merge or remove some");
  const auto place = [](const Diagnostic& d) { return std::tuple(d.line == 0, std::string_view(d.key), d.line); };
  std::stable_sort(errors_.begin(), errors_.end(), [&](const auto& a, const auto& b) { return place(a) < place(b); });
  // An anchored value is read once for each alias.
  const auto same = [](const Diagnostic& a, const Diagnostic& b) { return a.text() == b.text(); };
  errors_.erase(std::unique(errors_.begin(), errors_.end(), same), errors_.end());
  if (errorCount_ > kMostFindings) {
    errors_.push_back({.message = fmt::format("there are {} more errors", errorCount_ - kMostFindings),
                       .fix = "correct these first"});
  }
  return std::move(errors_);
}

bool Reader::expectScalar(const yaml::Node& node) {
  if (valueBytes_ > kMostValueBytes) {
    ++silencedCount_;
    return false;
  }
  valueBytes_ += node.text.size();
  if (valueBytes_ > kMostValueBytes) {
    error(node.offset, fmt::format("aliases expand the values to more than {} KiB", kMostValueBytes / 1024),
          "use fewer or smaller aliases");
  } else if (node.isNull()) {
    error(node.offset, "a value is missing");
  } else if (!node.isScalar()) {
    error(node.offset, fmt::format("expected a single value, found a {}", node.isList() ? "list" : "map"));
  } else if (const auto fault = node.quoted ? std::nullopt : yaml::findTypography(node.text)) {
    error(node, {fault->message, fault->offset}, fault->fix);
  } else {
    return true;
  }
  return false;
}

std::span<const yaml::Node> Reader::items(const yaml::Node& node) {
  if (node.isNull()) return {};
  if (!node.isList()) return {&node, 1};
  if (node.children.size() <= kLongestList) return node.children;
  error(node.offset, fmt::format("the list has more than {} items", kLongestList), "shorten it");
  return {};
}

std::vector<const yaml::Node*> Reader::fields(const yaml::Node& map, std::span<const std::string_view> names) {
  std::vector<const yaml::Node*> found(names.size());
  if (!map.isMap()) {
    error(map.offset, fmt::format("expected a map with the keys {}", fmt::join(names, ", ")));
    return found;
  }
  std::vector<std::string> folded;
  std::ranges::transform(names, std::back_inserter(folded), foldName);
  for (const yaml::Node& entry : map.children) {
    const auto index = static_cast<std::size_t>(std::ranges::find(folded, foldName(entry.key)) - folded.begin());
    if (index == names.size()) {
      reportUnknownKey(entry, names);
    } else if (found[index] == nullptr) {
      found[index] = &entry;
    } else if (!entry.merged) {
      error(entry.keyOffset, fmt::format("the key \"{}\" is repeated", names[index]), "keep only one");
    }
  }
  return found;
}

void Reader::reportUnknownKey(const yaml::Node& entry, std::span<const std::string_view> names) {
  if (errorCount_ >= kMostFindings) {
    ++errorCount_;
  } else if (const auto fault = yaml::findTypography(entry.key)) {
    error(entry.keyOffset, fault->message, fault->fix);
  } else {
    const Nearest nearest = nearestName(entry.key, names);
    const bool close = nearest.distance <= nearest.name.size() / 2;
    error(entry.keyOffset, "unknown key " + model::quote(entry.key),
          close ? fmt::format("did you mean \"{}\"?", nearest.name)
                : fmt::format("remove it; the nearest known key is \"{}\"", nearest.name));
  }
}

}  // namespace draino::policy
