#include "read_queue.hpp"

#include <doctest/doctest.h>

namespace draino::controller {
namespace {

using namespace std::chrono_literals;

constexpr model::Instant kNow{1h};

/// 200 tenants whose costly edits are back in the queue as soon as they are read.
class BusyQueue : public ReadQueue {
 public:
  BusyQueue() {
    for (int i = 0; i < 200; ++i) push("busy" + std::to_string(i), 64);
  }

  int readsBefore(const std::string& wanted, int most) {
    int reads = 0;
    for (; reads < most; ++reads) {
      const std::string ns = popDue(kNow).value();
      if (ns == wanted) break;
      push(ns, 64);
    }
    return reads;
  }
};

TEST_CASE("a cheap edit goes before nearly all of the costly ones that wait, whenever it comes") {
  for (int earlier = 0; earlier < 600; ++earlier) {
    BusyQueue queue;
    queue.readsBefore("none", earlier);
    queue.push("cheap", 2);
    CHECK(queue.readsBefore("cheap", 1000) <= 10);
  }
}

TEST_CASE("a costly edit gets its turn among cheaper ones") {
  BusyQueue queue;
  queue.push("costlier", 256);
  CHECK(queue.readsBefore("costlier", 10000) < 1000);
}

TEST_CASE("after a read the loop is left to other work") {
  BusyQueue queue;
  queue.restAfter(20ms, kNow);
  CHECK(queue.nextDue() == kNow + 80ms);
  CHECK_FALSE(queue.popDue(kNow + 79ms));
  CHECK(queue.popDue(kNow + 80ms));
}

}  // namespace
}  // namespace draino::controller
