// A TCP connection, with TLS on request.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

// Boost 1.74 needs <utility> first.
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/beast/core/flat_buffer.hpp>

#include "draino/kubeconfig/kubeconfig.hpp"
#include "io_thread.hpp"
#include "tls.hpp"

namespace draino::http {

/// Takes one step at a time, and keeps no deadline. For the I/O thread only.
class Socket : public std::enable_shared_from_this<Socket> {
 public:
  /// Told why the step failed, or nothing.
  using Done = std::function<void(const std::string& failure)>;

  void connect(const kubeconfig::Address& address, Done done);
  void startTls(const TlsSettings& settings, Done done);
  void write(std::shared_ptr<const std::string> bytes, Done done);
  /// Adds to received().
  void read(Done done);
  /// Nothing is called back from then on.
  void close();

  boost::beast::flat_buffer& received() { return received_; }
  /// The last read failed because the peer had ended the stream in good order.
  bool ended() const { return ended_; }

 private:
  using Tcp = boost::asio::ip::tcp;
  using Step = std::function<void(const boost::system::error_code&, std::size_t bytes)>;

  /// Keeps this object alive until the step has ended, and drops the step after close().
  Step whileOpen(Step step);

  Tcp::resolver resolver_{IoThread::context()};
  Tcp::socket socket_{IoThread::context()};
  TlsHooks hooks_;
  std::optional<boost::asio::ssl::stream<Tcp::socket&>> tls_;
  boost::beast::flat_buffer received_;
  bool closed_ = false;
  bool ended_ = false;
};

}  // namespace draino::http
