// The order in which edited ConfigMaps are read.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "draino/model/time.hpp"

namespace draino::controller {

/// Says whose edit is read next, and when. Reading gets a fifth of the loop's time, which the waiting tenants share
/// equally: a cheap edit goes before costly ones that came earlier, and a costly one still gets its turn.
class ReadQueue {
 public:
  /// `cost` is a guess, in any unit. A tenant that waits already keeps its place.
  void push(const std::string& ns, std::size_t cost) {
    const Place place{served_ + static_cast<double>(cost), cost};
    if (places_.emplace(ns, place).second) order_.emplace(place.turn, ns);
  }

  void cancel(const std::string& ns) {
    if (const auto found = places_.extract(ns)) order_.erase({found.mapped().turn, ns});
  }

  std::optional<std::string> popDue(model::Instant now) {
    if (order_.empty() || now < restUntil_) return std::nullopt;
    std::string ns = order_.begin()->second;
    served_ += static_cast<double>(places_.at(ns).cost) / static_cast<double>(order_.size());
    cancel(ns);
    return ns;
  }

  void restAfter(model::Duration work, model::Instant now) { restUntil_ = now + std::min(4 * work, kLongestRest); }
  std::optional<model::Instant> nextDue() const { return order_.empty() ? std::nullopt : std::optional(restUntil_); }

 private:
  static constexpr model::Duration kLongestRest = std::chrono::milliseconds(250);

  struct Place {
    double turn;
    std::size_t cost;
  };

  /// What each waiting tenant would have got so far, if all were served at once.
  double served_ = 0;
  std::map<std::string, Place> places_;
  std::set<std::pair<double, std::string>> order_;
  model::Instant restUntil_;
};

}  // namespace draino::controller
