#include "entries.hpp"

#include <fmt/format.h>
#include <yaml-cpp/binary.h>

#include "draino/kubeconfig/token.hpp"
#include "proxy.hpp"

namespace draino::kubeconfig {
namespace {

model::Result<Address> parseServer(std::string_view text, bool tlsByDefault) {
  auto address = parseAddress(text, tlsByDefault);
  if (address && !(address->user.empty() && address->password.empty())) {
    return model::Error{"basic authentication in the address is not supported"};
  }
  return address;
}

yaml::Node clusterInfo(const Section& cluster, const Connection& connection) {
  auto info = yaml::Node::map();
  const auto add = [&](const char* name, const std::string& text) {
    if (!text.empty()) info.add(name, yaml::Node::string(text));
  };
  const std::string& authority = connection.certificateAuthority;
  add("server", connection.server.url());
  add("certificate-authority-data",
      YAML::EncodeBase64(reinterpret_cast<const unsigned char*>(authority.data()), authority.size()));
  add("tls-server-name", connection.tlsServerName);
  add("proxy-url", cluster.text("proxy-url"));
  if (connection.insecureSkipTlsVerify) info.add("insecure-skip-tls-verify", yaml::Node::boolean(true));
  for (const Section& extension : cluster.sections("extensions")) {
    if (extension.text("name") == "client.authentication.k8s.io/exec") info.add("config", extension.value("extension"));
  }
  return info;
}

/// The value of KUBERNETES_EXEC_INFO.
std::string execInfo(const Section& exec, const Section& cluster, const Connection& connection) {
  auto spec = yaml::Node::map();
  spec.add("interactive", yaml::Node::boolean(false));
  if (exec.flag("provideClusterInfo")) spec.add("cluster", clusterInfo(cluster, connection));
  auto info = yaml::Node::map();
  info.add("kind", yaml::Node::string("ExecCredential"));
  info.add("apiVersion", exec.value("apiVersion"));
  info.add("spec", std::move(spec));
  return yaml::toJson(info);
}

ExecPlugin readPlugin(const Section& exec, const Section& cluster, const Connection& connection) {
  exec.refuseOtherKeys(
      {"apiVersion", "command", "args", "env", "installHint", "provideClusterInfo", "interactiveMode"});
  ExecPlugin plugin{.apiVersion = exec.text("apiVersion"),
                    .command = exec.text("command"),
                    .args = exec.texts("args"),
                    .installHint = exec.text("installHint")};
  if (plugin.apiVersion != "client.authentication.k8s.io/v1" &&
      plugin.apiVersion != "client.authentication.k8s.io/v1beta1") {
    exec.refuse("apiVersion", "expected client.authentication.k8s.io/v1 or client.authentication.k8s.io/v1beta1");
  }
  if (plugin.command.empty()) exec.refuse("command", "the exec plugin needs one");
  if (plugin.command.find('/') != std::string::npos) plugin.command = exec.path("command");
  if (const auto mode = exec.text("interactiveMode"); !mode.empty() && mode != "Never" && mode != "IfAvailable") {
    exec.refuse("interactiveMode", "only Never and IfAvailable are supported, since the plugin gets no input");
  }
  for (const Section& variable : exec.sections("env")) {
    if (!variable.has("name")) variable.refuse("name", "each variable needs one");
    plugin.env.emplace_back(variable.text("name"), variable.text("value"));
  }
  plugin.env.emplace_back("KUBERNETES_EXEC_INFO", execInfo(exec, cluster, connection));
  return plugin;
}

void refuseUnsupported(const Section& user) {
  if (user.has("auth-provider")) user.refuse("auth-provider", "not supported; use the provider's exec plugin");
  for (const char* key : {"as", "as-uid", "as-groups", "as-user-extra"}) {
    if (user.has(key)) user.refuse(key, "impersonation is not read from a kubeconfig; drainoctl has --as");
  }
  for (const char* key : {"username", "password"}) {
    if (user.has(key)) user.refuse(key, "basic authentication is not supported");
  }
  user.refuseOtherKeys({"client-certificate", "client-certificate-data", "client-key", "client-key-data", "token",
                        "tokenFile", "exec", "extensions"});
}

void readToken(const Section& user, Connection& connection) {
  if (user.has("token")) {
    const auto token = parseToken(user.text("token"));
    if (!token) user.refuse("token", token.error().message);
    connection.token = *token;
  }
  connection.tokenFile = user.path("tokenFile");
  if (connection.tokenFile.empty() || !connection.token.empty()) return;
  const auto token = readTokenFile(connection.tokenFile);
  if (!token) user.refuse("tokenFile", token.error().message);
  connection.token = *token;
}

}  // namespace

Address serverAddress(std::string_view text, bool tlsByDefault, std::string_view origin) {
  const auto address = parseServer(text, tlsByDefault);
  if (!address) throw Refusal(fmt::format("{}: {}", origin, address.error().message));
  return *address;
}

void readCluster(const Section& cluster, const std::string& master, Connection& connection) {
  cluster.refuseOtherKeys({"server", "certificate-authority", "certificate-authority-data", "tls-server-name",
                           "insecure-skip-tls-verify", "proxy-url", "disable-compression", "extensions"});
  if (master.empty()) {
    const auto server = parseServer(cluster.text("server"), true);
    if (!server) cluster.refuse("server", server.error().message);
    connection.server = *server;
  } else {
    connection.server = serverAddress(master, true, "--master");
  }
  if (cluster.has("proxy-url")) {
    const auto proxy = parseProxy(cluster.text("proxy-url"));
    if (!proxy) cluster.refuse("proxy-url", proxy.error().message);
    connection.proxy = *proxy;
  }
  connection.certificateAuthority = cluster.content("certificate-authority");
  connection.pemFiles.certificateAuthority = cluster.path("certificate-authority");
  connection.tlsServerName = cluster.text("tls-server-name");
  connection.disableCompression = cluster.flag("disable-compression");
  connection.insecureSkipTlsVerify = cluster.flag("insecure-skip-tls-verify");
  if (connection.insecureSkipTlsVerify && !connection.certificateAuthority.empty()) {
    cluster.refuse("insecure-skip-tls-verify", "a certificate authority is set too; keep one of them");
  }
}

void readUser(const Section& user, const Section& cluster, Connection& connection) {
  refuseUnsupported(user);
  ClientCertificate& certificate = connection.clientCertificate;
  certificate = {user.content("client-certificate"), user.content("client-key")};
  if (certificate.chain.empty() != certificate.key.empty()) {
    user.refuse(certificate.key.empty() ? "client-key" : "client-certificate",
                "missing; a client certificate and its key go together");
  }
  connection.pemFiles.clientCertificate = user.path("client-certificate");
  connection.pemFiles.clientKey = user.path("client-key");
  readToken(user, connection);
  // As in kubectl, a token makes the plugin unnecessary.
  if (user.has("exec") && connection.token.empty()) {
    connection.exec = readPlugin(user.section("exec"), cluster, connection);
  }
}

}  // namespace draino::kubeconfig
