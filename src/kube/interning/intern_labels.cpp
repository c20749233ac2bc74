#include "interning/intern_labels.hpp"

#include "interning/intern.hpp"

namespace draino::kube {
namespace {

/// A place in the pool costs about as much again as an entry, which is wasted on a map that was made to be large.
constexpr std::size_t kMostSharedEntries = 48;

/// Finds an entry in the pool with no copy made.
struct EntryView {
  std::string_view key;
  std::string_view value;

  explicit operator model::Labels::Entry() const { return {std::string(key), std::string(value)}; }
  std::strong_ordering operator<=>(const model::Labels::Entry& entry) const {
    const std::strong_ordering byKey = key <=> entry.first;
    return std::is_eq(byKey) ? value <=> entry.second : byKey;
  }
};

}  // namespace

model::Shared<model::Labels::Entry> internEntry(std::string_view key, std::string_view value, std::size_t count) {
  EntryView view{key, value};
  if (count > kMostSharedEntries) return model::Shared(model::Labels::Entry(view));
  std::size_t hash = 0;
  hashInto(hash, key, value);
  return InternPool<model::Labels::Entry>::instance().share(view, hash);
}

model::Labels internEntries(const Json& labels) {
  const std::size_t count = labels.memberCount();
  model::Labels::SharedEntries entries;
  entries.reserve(count);
  labels.forEachMember(
      [&](std::string_view key, const Json& value) { entries.push_back(internEntry(key, value.view(), count)); });
  return model::Labels(std::move(entries));
}

}  // namespace draino::kube
