#include "alertmanager_address.hpp"

#include "draino/kubeconfig/kubeconfig.hpp"

namespace draino::service {

model::Result<WebClient> AlertmanagerAddress::client() {
  const std::string flag = file_.empty() ? "--alertmanager-url: " : "--alertmanager-url-file: ";
  if (!file_.empty()) {
    const std::optional<std::string> text = kubeconfig::rereadText(file_);
    if (!text) return model::Error{flag + "the file is missing, empty or unreadable"};
    if (std::exchange(url_, *text) != *text) client_.reset();
  }
  if (client_) return *client_;
  auto client = WebClient::to(url_);
  if (!client) return model::Error{flag + client.error().message};
  if (client->hasQuery()) return model::Error{flag + "the address must have no query"};
  client_ = *client;
  return client;
}

}  // namespace draino::service
