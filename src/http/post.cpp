#include "draino/http/post.hpp"

#include <utility>

#include "io_thread.hpp"

namespace draino::http {

void postToIoThread(std::function<void()> work) {
  IoThread::post(std::move(work));
}

}  // namespace draino::http
