#include "draino/kube/watchdog.hpp"

#include "rig.hpp"

namespace draino::kube {
namespace {

struct WatchdogRig {
  test::VirtualExecutor ticker;
  test::VirtualExecutor watched;
  int resumed = 0;
  Watchdog watchdog{ticker, [this](Executor::Task task) { watched.post(std::move(task)); }, [this] { ++resumed; }};
};

}  // namespace

TEST_CASE("a thread is stuck while a task has waited 10 s for it, and that is no pause") {
  WatchdogRig rig;
  rig.ticker.advance(10s);
  CHECK(!rig.watchdog.stuck());
  rig.ticker.advance(1s);
  CHECK(rig.watchdog.stuck());
  rig.watched.settle();
  CHECK((!rig.watchdog.stuck() && rig.watchdog.pauses() == 0));
}

TEST_CASE("a pause counts once, from the moment of waking, and makes no thread stuck") {
  WatchdogRig rig;
  rig.ticker.advance(1s);
  rig.ticker.skip(30s);
  CHECK((rig.watchdog.pauses() == 1 && rig.resumed == 0));
  rig.ticker.advance(5s);
  CHECK((rig.watchdog.pauses() == 1 && rig.resumed == 1 && !rig.watchdog.stuck()));
}

TEST_CASE("a suspended machine, whose steady clock stood still, was paused too") {
  WatchdogRig rig;
  rig.ticker.setWallClock(rig.ticker.now().wall + 1h);
  CHECK(rig.watchdog.pauses() == 1);
}

}  // namespace draino::kube
