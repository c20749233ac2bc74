#include "devices/device_search.hpp"

#include <algorithm>

#include "devices/cel.hpp"

namespace draino::capacity {
namespace {

constexpr int maxSearchSteps = 4000;

const model::DeviceValue* matchedAttribute(const StockedDevice& stocked, const model::DeviceMatch& match) {
  const std::string_view qualified = match.attribute;
  const std::size_t slash = qualified.find('/');
  return findProperty(stocked.device->attributes, qualified.substr(0, slash), qualified.substr(slash + 1));
}

class DeviceSearch {
 public:
  DeviceSearch(const std::vector<DeviceDemand>& demands, Effort& effort) : demands_(demands), effort_(effort) {}

  DeviceSearchResult run() {
    using enum DeviceSearchResult::Outcome;
    if (!meet(0)) return {.outcome = steps_ > maxSearchSteps ? GaveUp : Impossible};
    DeviceSearchResult result{.outcome = Found};
    for (const Pick& pick : picks_) result.devices.push_back(pick.device);
    return result;
  }

 private:
  struct Pick {
    const StockedDevice* device;
    const DeviceOption* option;
  };

  bool meet(std::size_t demand) {
    if (demand == demands_.size()) return true;
    return std::ranges::any_of(demands_[demand],
                               [&](const DeviceOption& option) { return pick(demand, option, 0, option.count); });
  }

  bool pick(std::size_t demand, const DeviceOption& option, std::size_t from, std::size_t missing) {
    if (++steps_ > maxSearchSteps) return false;
    if (missing == 0) return meet(demand + 1);
    for (std::size_t i = from; i + missing <= option.candidates.size(); ++i) {
      if (!compatible(*option.candidates[i], option)) continue;
      picks_.push_back({option.candidates[i], &option});
      if (pick(demand, option, i + 1, missing - 1)) return true;
      picks_.pop_back();
    }
    return false;
  }

  bool compatible(const StockedDevice& device, const DeviceOption& option) const {
    effort_.spend(1 + picks_.size() / 8 + option.matches.size() * (4 + picks_.size()));
    if (std::ranges::count(picks_, &device, &Pick::device) != 0) return false;
    return std::ranges::all_of(option.matches, [&](const model::DeviceMatch* match) {
      const model::DeviceValue* value = matchedAttribute(device, *match);
      const auto earlier = std::ranges::find_if(picks_, [&](const Pick& other) {
        return other.option->claim == option.claim && std::ranges::count(other.option->matches, match) != 0;
      });
      return value != nullptr && (earlier == picks_.end() || *matchedAttribute(*earlier->device, *match) == *value);
    });
  }

  const std::vector<DeviceDemand>& demands_;
  Effort& effort_;
  std::vector<Pick> picks_;
  int steps_ = 0;
};

}  // namespace

DeviceSearchResult searchDevices(const std::vector<DeviceDemand>& demands, Effort& effort) {
  return DeviceSearch(demands, effort).run();
}

}  // namespace draino::capacity
