// The one source of a run's chance.
#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

#include "draino/model/time.hpp"

namespace draino::sim {

using model::Duration;
using model::Instant;
using model::WallTime;
using namespace std::chrono_literals;

/// All of a run's chance. It avoids the standard distributions, whose results differ between libraries.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t next() { return engine_(); }
  int between(int least, int most) {
    return least + static_cast<int>(next() % static_cast<unsigned>(most - least + 1));
  }
  Duration wait(Duration least, Duration most) {
    return Duration(between(static_cast<int>(least.count()), static_cast<int>(most.count())));
  }
  bool chance(int percent) { return between(1, 100) <= percent; }

  template <class T>
  T oneOf(std::initializer_list<T> choices) {
    return pick(choices);
  }
  template <class Range>
  auto pick(const Range& range) {
    return *std::next(range.begin(), between(0, static_cast<int>(range.size()) - 1));
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace draino::sim
