// Limits the rate of requests.
#pragma once

#include <algorithm>
#include <cmath>

#include "draino/model/time.hpp"

namespace draino::kube {

/// With a rate of zero or less, it never waits.
class TokenBucket {
 public:
  TokenBucket(double perSecond, int burst, model::Instant now)
      : perMillisecond_(perSecond / 1000), burst_(std::max(burst, 1)), tokens_(burst_), filledAt_(now) {}

  /// How long until a token can be taken and still leave `reserve`.
  model::Duration wait(model::Instant now, int reserve) {
    if (perMillisecond_ <= 0) return {};
    tokens_ = std::min(burst_, tokens_ + static_cast<double>((now - filledAt_).count()) * perMillisecond_);
    filledAt_ = now;
    constexpr double kLongestWait = 3'600'000;
    const double wait = std::clamp((reserve + 1 - tokens_) / perMillisecond_, 0.0, kLongestWait);
    return model::Duration(static_cast<model::Duration::rep>(std::ceil(wait)));
  }
  void take() { tokens_ -= 1; }

 private:
  double perMillisecond_;
  double burst_;
  double tokens_;
  model::Instant filledAt_;
};

}  // namespace draino::kube
