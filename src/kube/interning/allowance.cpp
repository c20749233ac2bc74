#include "interning/allowance.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "interning/bounds.hpp"

namespace draino::kube {

/// What each namespace has drawn.
class Accounts {
 public:
  bool draw(const std::string& ns, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto found = drawn_.find(ns);
    const std::size_t before = found == drawn_.end() ? 0 : found->second;
    const std::size_t common = common_ - beyondOwn(before) + beyondOwn(before + bytes);
    if (common > bounds::kCommonAllowance || beyondOwn(before + bytes) > bounds::kCommonAllowance / 2) return false;
    common_ = common;
    drawn_[ns] += bytes;
    return true;
  }

  void repay(const std::string& ns, std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    std::size_t& drawn = drawn_[ns];
    common_ -= beyondOwn(drawn) - beyondOwn(drawn - bytes);
    drawn -= bytes;
    if (drawn == 0) drawn_.erase(ns);
  }

 private:
  static std::size_t beyondOwn(std::size_t drawn) { return drawn - std::min(drawn, bounds::kOwnAllowance); }

  std::mutex mutex_;
  std::map<std::string, std::size_t> drawn_;
  std::size_t common_ = 0;
};

class Charge {
 public:
  Charge(std::shared_ptr<Accounts> accounts, std::string ns, std::size_t bytes)
      : accounts_(std::move(accounts)), ns_(std::move(ns)), bytes_(bytes) {}
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() { accounts_->repay(ns_, bytes_); }

 private:
  std::shared_ptr<Accounts> accounts_;
  std::string ns_;
  std::size_t bytes_;
};

std::shared_ptr<const Charge> drawOnAllowance(const std::string& ns, std::size_t bytes) {
  static const auto accounts = std::make_shared<Accounts>();
  return accounts->draw(ns, bytes) ? std::make_shared<const Charge>(accounts, ns, bytes) : nullptr;
}

}  // namespace draino::kube
