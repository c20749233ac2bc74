#include "probe_http.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <httplib.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "draino/model/text.hpp"

namespace draino::service {
namespace {

/// Nothing is marked `override`, because which of these are virtual depends on the library's version.
// NOLINTBEGIN(modernize-use-override)
class TextStream final : public httplib::Stream {
 public:
  explicit TextStream(std::string input) : input_(std::move(input)) {}

  ssize_t read(char* into, std::size_t size) {
    const std::size_t count = input_.copy(into, size, taken_);
    taken_ += count;
    return static_cast<ssize_t>(count);
  }
  ssize_t write(const char* from, std::size_t size) {
    output.append(from, size);
    return static_cast<ssize_t>(size);
  }
  bool is_readable() const { return true; }
  bool is_writable() const { return true; }
  bool wait_readable() const { return true; }
  bool wait_writable() const { return true; }
  time_t duration() const { return 0; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  socket_t socket() const { return INVALID_SOCKET; }

  std::string output;

 private:
  std::string input_;
  std::size_t taken_ = 0;
};
// NOLINTEND(modernize-use-override)

}  // namespace

class ProbeHttp::Library final : public httplib::Server {
 public:
  Library() {
    set_socket_options([](socket_t socket) {
      // The default, SO_REUSEPORT, would let two services share a port unnoticed.
      const int on = 1;
      const int off = 0;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
      setsockopt(socket, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    });
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      asked = {request.method, request.path};
      response.status = page_->status;
      response.set_content(page_->body, page_->contentType);
      return HandlerResponse::Handled;
    });
  }
  ~Library() override {
    if (listener() != INVALID_SOCKET) close(svr_sock_.exchange(INVALID_SOCKET));
  }

  int bind(const std::string& host, int port) {
    if (port == 0) return bind_to_any_port(host);
    return bind_to_port(host, port) ? port : -1;
  }
  int listener() const { return svr_sock_; }

  std::string answer(std::string_view requestLine, const Page& page) {
    asked.reset();
    page_ = &page;
    // Without the headers: each range would be a copy of the page, and Brotli at the library's setting takes seconds.
    TextStream stream(fmt::format("{}\r\n\r\n", requestLine));
    process(*this, stream);
    return std::move(stream.output);
  }

  /// By the last request, unless it was malformed.
  std::optional<Question> asked;

 private:
  /// A template, to choose between the signatures of old and new versions.
  template <class Self>
  static void process(Self& self, httplib::Stream& stream) {
    bool closed = false;
    if constexpr (requires { self.process_request(stream, true, closed, nullptr); }) {
      self.process_request(stream, true, closed, nullptr);
    } else {
      self.process_request(stream, "", 0, "", 0, true, closed, nullptr);
    }
  }

  const Page* page_ = nullptr;
};

ProbeHttp::ProbeHttp() : library_(std::make_unique<Library>()) {}

ProbeHttp::~ProbeHttp() = default;

model::Result<int> ProbeHttp::listen(const std::string& host, int port) {
  errno = 0;
  int bound = library_->bind(host.empty() ? "::" : host, port);
  if (bound < 0 && host.empty() && errno != EADDRINUSE) bound = library_->bind("0.0.0.0", port);
  if (bound < 0) {
    const std::string cause = errno == 0 ? "no such address" : std::generic_category().message(errno);
    return model::Error{fmt::format("--listen: cannot listen on {}:{}: {}", model::printable(host), port, cause)};
  }
  // The library's backlog of 5 would drop a probe that comes with a few scrapes.
  ::listen(listener(), SOMAXCONN);
  fcntl(listener(), F_SETFL, O_NONBLOCK);
  return bound;
}

int ProbeHttp::listener() const {
  return library_->listener();
}

std::optional<ProbeHttp::Question> ProbeHttp::parse(std::string_view requestLine) {
  library_->answer(requestLine, {});
  return library_->asked;
}

std::string ProbeHttp::reply(std::string_view requestLine, const Page& page) {
  return library_->answer(requestLine, page);
}

}  // namespace draino::service
