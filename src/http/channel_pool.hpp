// Keeps idle connections for reuse.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "channel.hpp"

namespace draino::http {

/// The idle channels to one server. For the I/O thread only.
class ChannelPool {
 public:
  struct Loan {
    std::shared_ptr<Channel> channel;
    std::uint64_t generation = 0;
  };

  explicit ChannelPool(Route route) : route_(std::move(route)) {}

  Loan borrow(const TlsSettings& tls) {
    // A connection keeps the roots and the client certificate that it was opened with.
    if (std::exchange(tls_, tls) != tls) drop();
    if (idle_.empty()) return {openChannel(route_, tls), generation_};
    Loan loan{std::move(idle_.back()), generation_};
    idle_.pop_back();
    return loan;
  }

  void giveBack(Loan loan) {
    if (loan.generation == generation_ && idle_.size() < kMaxIdle) idle_.push_back(std::move(loan.channel));
  }

  /// Closes the idle channels now, and those on loan when they come back.
  void drop() {
    idle_.clear();
    ++generation_;
  }

 private:
  static constexpr std::size_t kMaxIdle = 64;

  Route route_;
  TlsSettings tls_;
  std::vector<std::shared_ptr<Channel>> idle_;
  std::uint64_t generation_ = 0;
};

}  // namespace draino::http
