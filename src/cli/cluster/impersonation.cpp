#include "cluster/impersonation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "draino/model/text.hpp"

namespace draino::cli {
namespace {

class HeaderAddingTransport final : public kube::Transport {
 public:
  HeaderAddingTransport(std::unique_ptr<kube::Transport> inner, HttpHeaders headers)
      : inner_(std::move(inner)), headers_(std::move(headers)) {}

  std::unique_ptr<kube::Exchange> send(kube::HttpRequest request, kube::HttpReceiver receiver) override {
    request.headers.insert(request.headers.end(), headers_.begin(), headers_.end());
    return inner_->send(std::move(request), std::move(receiver));
  }
  void dropIdleConnections() override { inner_->dropIdleConnections(); }

 private:
  std::unique_ptr<kube::Transport> inner_;
  HttpHeaders headers_;
};

/// The server would trim a name, and take an empty one as none: the command would then have the caller's own rights.
bool arrivesAsItIs(std::string_view name) {
  return !name.empty() && model::trim(name) == name &&
         std::ranges::none_of(name, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; });
}

}  // namespace

model::Result<HttpHeaders> impersonationHeaders(const options::CommandLine& line) {
  for (const char* flag : {"as", "as-group"}) {
    for (const std::string& name : line.all(flag)) {
      if (!arrivesAsItIs(name)) return model::Error{fmt::format("--{}: {} is not a name", flag, model::quote(name))};
    }
  }
  if (line.all("as").empty()) {
    if (line.all("as-group").empty()) return HttpHeaders();
    return model::Error{"--as-group needs --as"};
  }
  HttpHeaders headers{{"Impersonate-User", line.last("as")}};
  for (const std::string& group : line.all("as-group")) headers.emplace_back("Impersonate-Group", group);
  return headers;
}

std::unique_ptr<kube::Transport> withHeaders(std::unique_ptr<kube::Transport> transport, HttpHeaders headers) {
  return std::make_unique<HeaderAddingTransport>(std::move(transport), std::move(headers));
}

}  // namespace draino::cli
