#pragma once

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "draino/kubeconfig/kubeconfig.hpp"

namespace draino::test {

/// A new socket on which `attach`, which is bind or connect, has succeeded.
inline int openSocket(const kubeconfig::Address& address, int (*attach)(int, const sockaddr*, socklen_t)) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found) != 0) {
    throw std::runtime_error("not an IP address: " + address.host);
  }
  const std::shared_ptr<addrinfo> owned(found, freeaddrinfo);
  const int opened = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (attach(opened, found->ai_addr, found->ai_addrlen) != 0) throw std::runtime_error("cannot use " + address.url());
  return opened;
}

inline bool sendTo(int socket, std::string_view bytes) {
  return send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL) > 0;
}

/// Copies bytes both ways until either side closes.
inline void relayTo(const kubeconfig::Address& target, int client) {
  const int server = openSocket(target, ::connect);
  std::array<pollfd, 2> ends{{{client, POLLIN}, {server, POLLIN}}};
  std::array<char, 16384> buffer{};
  while (poll(ends.data(), ends.size(), -1) > 0) {
    const bool fromClient = ends[0].revents != 0;
    const ssize_t size = read(fromClient ? client : server, buffer.data(), buffer.size());
    if (size <= 0 || !sendTo(fromClient ? server : client, {buffer.data(), static_cast<std::size_t>(size)})) break;
  }
  close(server);
}

/// Serves each connection to a free loopback port on a thread of its own.
class Listener {
 public:
  Listener(const std::string& host, std::function<void(int socket)> serve)
      : address{.host = host, .port = 0}, socket_(openSocket(address, bind)), serve_(std::move(serve)) {
    sockaddr_in6 bound{};
    socklen_t size = sizeof bound;
    getsockname(socket_, reinterpret_cast<sockaddr*>(&bound), &size);
    address.port = ntohs(bound.sin6_port);
    listen(socket_, SOMAXCONN);
    acceptor_ = std::thread([this] { acceptAll(); });
  }

  ~Listener() {
    refuseNewConnections();
    acceptor_.join();
    for (const int peer : peers_) shutdown(peer, SHUT_RDWR);
    for (auto& thread : threads_) thread.join();
    for (const int peer : peers_) close(peer);
    close(socket_);
  }

  void refuseNewConnections() const { shutdown(socket_, SHUT_RDWR); }

  kubeconfig::Address address;
  std::atomic<int> opened = 0;
  std::atomic<int> closed = 0;

 private:
  void acceptAll() {
    for (int peer = 0; (peer = accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      const int on = 1;
      setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      ++opened;
      peers_.push_back(peer);
      threads_.emplace_back([this, peer] {
        serve_(peer);
        shutdown(peer, SHUT_RDWR);
        ++closed;
      });
    }
  }

  int socket_;
  std::function<void(int)> serve_;
  std::vector<int> peers_;
  std::vector<std::thread> threads_;
  std::thread acceptor_;
};

/// Tunnels to one server, for the user `me` with the password `s3cret`.
class Proxy {
 public:
  explicit Proxy(kubeconfig::Address target) : target_(std::move(target)) {}

  kubeconfig::Address address(const std::string& password = "s3cret") const {
    return {.tls = false, .host = "127.0.0.1", .port = listener_.address.port, .user = "me", .password = password};
  }

  int tunnels() const { return tunnels_; }

 private:
  void serve(int client) {
    std::string head;
    for (char c = 0; !head.ends_with("\r\n\r\n") && read(client, &c, 1) == 1;) head += c;
    if (!head.starts_with(fmt::format("CONNECT {} ", target_.authority()))) return;
    if (head.find("Proxy-Authorization: Basic bWU6czNjcmV0\r\n") == std::string::npos) {
      sendTo(client, "HTTP/1.1 407 Who are you\r\n\r\n");
      return;
    }
    ++tunnels_;
    if (sendTo(client, "HTTP/1.1 200 OK\r\n\r\n")) relayTo(target_, client);
  }

  kubeconfig::Address target_;
  std::atomic<int> tunnels_ = 0;
  Listener listener_{"127.0.0.1", [this](int client) { serve(client); }};
};

}  // namespace draino::test
