#include "draino/kube/event_loop.hpp"

#include <future>
#include <thread>

#include "rig.hpp"

namespace draino::kube {

TEST_CASE("the loop runs posted tasks in order, and timers when due unless cancelled") {
  EventLoop loop;
  std::string order;
  Timer cancelled(loop);
  Timer last(loop);
  const model::Instant due = loop.now().steady + 20ms;
  loop.post([&] { order += 'a'; });
  loop.post([&] { order += 'b'; });
  cancelled.after(1ms, [&] { order += 'x'; });
  cancelled.cancel();
  last.at(std::max(due, loop.now().steady), [&] {
    order += 'c';
    loop.stop();
  });
  loop.run();
  CHECK(order == "abc");
  CHECK(loop.now().steady >= due);
}

TEST_CASE("a flood of posted tasks does not starve a timer") {
  EventLoop loop;
  int floods = 0;
  std::function<void()> flood = [&] {
    ++floods;
    loop.post(flood);
  };
  loop.post(flood);
  Timer timer(loop);
  timer.after(5ms, [&] { loop.stop(); });
  loop.run();
  CHECK(floods > 0);
}

TEST_CASE("another thread can wake the loop, see that it is stuck, and stop it") {
  EventLoop loop;
  CHECK(loop.busyFor() == 0ms);
  std::thread thread([&] { loop.run(); });
  std::promise<void> unstick;
  loop.post([&] { unstick.get_future().wait(); });
  while (loop.busyFor() < 5ms) std::this_thread::yield();
  unstick.set_value();
  while (loop.busyFor() > 0ms) std::this_thread::yield();
  loop.stop();
  thread.join();
  CHECK(loop.busyFor() == 0ms);
}

}  // namespace draino::kube
