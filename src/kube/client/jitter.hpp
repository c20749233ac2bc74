// Spreads out retries, in a way that a test can repeat.
#pragma once

#include <cstdint>
#include <random>
#include <string_view>

#include "draino/model/time.hpp"

namespace draino::kube {

/// Random waits that the seed and the salt fix, with any standard library.
class Jitter {
 public:
  Jitter(std::uint64_t seed, std::string_view salt) : engine_(salted(seed, salt)) {}

  model::Duration between(model::Duration least, model::Duration most) {
    const auto choices = static_cast<std::uint64_t>((most - least).count()) + 1;
    return least + model::Duration(static_cast<model::Duration::rep>(engine_() % choices));
  }

 private:
  static std::uint64_t salted(std::uint64_t seed, std::string_view salt) {
    for (const char letter : salt) seed = seed * 131 + static_cast<unsigned char>(letter);
    return seed;
  }

  std::mt19937_64 engine_;
};

}  // namespace draino::kube
