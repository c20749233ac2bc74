// Finds out where the API server is, and as whom to call it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "draino/model/result.hpp"

namespace draino::kubeconfig {

/// An http or https address.
struct Address {
  bool tls = true;
  /// A name or an IP address; IPv6 without brackets.
  std::string host;
  int port = 443;
  /// Empty, or a path that starts with a slash and does not end with one.
  std::string pathPrefix;
  /// Decoded. Only a proxy's address may have them.
  std::string user;
  std::string password;

  /// `host:port`, with brackets for IPv6.
  std::string authority() const;
  /// Without user and password, so fit for messages.
  std::string url() const;
};

/// Without a scheme, `tlsByDefault` picks one. An error never repeats the text, which may hold a password.
model::Result<Address> parseAddress(std::string_view text, bool tlsByDefault = true);

/// A program that prints an ExecCredential.
struct ExecPlugin {
  std::string apiVersion;
  std::string command;
  std::vector<std::string> args;
  /// Set on top of this process's environment. Includes KUBERNETES_EXEC_INFO.
  std::vector<std::pair<std::string, std::string>> env;
  std::string installHint;
};

/// PEM text; both empty for none.
struct ClientCertificate {
  std::string chain;
  std::string key;

  bool operator==(const ClientCertificate&) const = default;
};

/// The files that a connection's PEM texts came from, to be read again as they rotate. Each is empty if there is none.
struct PemFiles {
  std::string certificateAuthority;
  std::string clientCertificate;
  std::string clientKey;
};

/// The file's text; nothing if it is empty, unreadable, or not a regular file, such as a pipe that was read before.
std::optional<std::string> rereadText(const std::string& path);

/// How to reach one API server, and as whom. For a plain http server it holds no credential.
struct Connection {
  /// Where this came from, for messages: `kubeconfig FILE` or `in-cluster configuration`.
  std::string source;
  Address server;
  std::optional<Address> proxy;
  /// PEM. Empty means the system's roots.
  std::string certificateAuthority;
  /// The name that the server's certificate must bear, if not the server's host.
  std::string tlsServerName;
  bool insecureSkipTlsVerify = false;
  bool disableCompression = false;

  ClientCertificate clientCertificate;
  std::string token;
  /// Preferred to `token`, and read again as it rotates.
  std::string tokenFile;
  std::optional<ExecPlugin> exec;

  /// The context's or the service account's namespace; `default` if there is none.
  std::string defaultNamespace = "default";
  PemFiles pemFiles;
};

/// A variable of this process's environment; empty if unset.
std::string processEnvironment(const char* name);

struct Options {
  /// --kubeconfig
  std::string path;
  /// --context
  std::string context;
  /// --master: replaces the server's address, and is enough by itself where there is no configuration.
  std::string master;

  std::string serviceAccountDirectory = "/var/run/secrets/kubernetes.io/serviceaccount";
  std::function<std::string(const char*)> environment = processEnvironment;
};

/// Follows HTTPS_PROXY, HTTP_PROXY and NO_PROXY as kubectl does.
model::Result<std::optional<Address>> proxyFromEnvironment(const Address& server, const Options& options);

/// Reads the first of: `options.path`, the files of KUBECONFIG, ~/.kube/config, the pod's service account. Runs no
/// program and opens no connection. An error is one line that names the file and the cause, and holds no credential.
model::Result<Connection> load(const Options& options);

}  // namespace draino::kubeconfig
