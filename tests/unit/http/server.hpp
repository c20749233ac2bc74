#pragma once

#include <openssl/ssl.h>

#include <csignal>

#include "pki.hpp"
#include "sockets.hpp"

namespace draino::test {

inline const KeyPair& clusterAuthority() {
  static const KeyPair authority = KeyPair::authority("cluster");
  return authority;
}

/// The server's end of a TLS connection, and the request that it last read.
class Peer {
 public:
  Peer(SSL_CTX* context, int socket) : tls_(SSL_new(context), SSL_free) { SSL_set_fd(tls_.get(), socket); }

  bool readRequest() {
    head.clear();
    for (char c = 0; !head.ends_with("\r\n\r\n"); head += c) {
      if (hungUp_ || SSL_accept(tls_.get()) != 1 || SSL_read(tls_.get(), &c, 1) != 1) return false;
    }
    body.assign(std::stoul("0" + header("Content-Length")), '\0');
    for (std::size_t have = 0, more = 0; have < body.size(); have += more) {
      if (SSL_read_ex(tls_.get(), body.data() + have, body.size() - have, &more) != 1) return false;
    }
    return true;
  }

  std::string header(const std::string& name) const {
    const auto line = head.find("\r\n" + name + ':');
    if (line == std::string::npos) return "";
    const auto start = head.find_first_not_of(' ', line + name.size() + 3);
    return head.substr(start, head.find('\r', start) - start);
  }

  std::string announcedName() const {
    const char* name = SSL_get_servername(tls_.get(), TLSEXT_NAMETYPE_host_name);
    return name != nullptr ? name : "";
  }

  std::string clientName() const {
    std::array<char, 64> name{};
    if (const X509* client = SSL_get0_peer_certificate(tls_.get())) {
      X509_NAME_get_text_by_NID(X509_get_subject_name(client), NID_commonName, name.data(), name.size());
    }
    return name.data();
  }

  bool write(std::string_view bytes) { return SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size())) > 0; }

  void reply(int status, std::string_view content = "", std::string_view headers = "") {
    write(fmt::format("HTTP/1.1 {} X\r\n{}Content-Length: {}\r\n\r\n{}", status, headers, content.size(), content));
  }

  void startStream() { write("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"); }
  /// An empty one ends the stream.
  bool chunk(std::string_view bytes) { return write(fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes)); }
  void hangUp() { hungUp_ = true; }

  std::string head;
  std::string body;

 private:
  std::shared_ptr<SSL> tls_;
  bool hungUp_ = false;
};

struct ServerSetup {
  KeyPair identity = clusterAuthority().issue("server", "IP:127.0.0.1,IP:::1,DNS:api.test");
  std::string host = "127.0.0.1";
  bool demandClientCertificate = false;
};

/// An HTTPS server whose handler writes the reply byte by byte, so that it can misbehave.
class Server {
 public:
  explicit Server(std::function<void(Peer&)> handler, const ServerSetup& setup = {})
      : context_(makeContext(setup)), listener_(setup.host, [this, handler = std::move(handler)](int socket) {
          for (Peer peer(context_.get(), socket); peer.readRequest(); handler(peer)) ++requests_;
        }) {}

  kubeconfig::Connection connection() const {
    return {.source = "test",
            .server = listener_.address,
            .certificateAuthority = clusterAuthority().pem().chain,
            .token = "s3cret"};
  }

  const Listener& listener() const { return listener_; }
  int requests() const { return requests_; }

 private:
  static std::shared_ptr<SSL_CTX> makeContext(const ServerSetup& setup) {
    std::signal(SIGPIPE, SIG_IGN);
    std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
    SSL_CTX_use_certificate(context.get(), setup.identity.certificate.get());
    SSL_CTX_use_PrivateKey(context.get(), setup.identity.key.get());
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), clusterAuthority().certificate.get());
    const int demand = setup.demandClientCertificate ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0;
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER | demand, nullptr);
    return context;
  }

  std::shared_ptr<SSL_CTX> context_;
  std::atomic<int> requests_ = 0;
  Listener listener_;
};

}  // namespace draino::test
