#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "draino/kubeconfig/kubeconfig.hpp"
#include "draino/kubeconfig/token.hpp"
#include "draino/model/text.hpp"
#include "entries.hpp"
#include "files.hpp"
#include "section.hpp"

namespace draino::kubeconfig {
namespace {

using Paths = std::vector<std::string>;

/// Several kubeconfig files as one: the first to set a value, or to define a name, wins.
class MergedFiles {
 public:
  explicit MergedFiles(const Paths& paths)
      : source_("kubeconfig " + model::printable(fmt::to_string(fmt::join(paths, ":")), 1024)) {
    for (const auto& path : paths) {
      files_.push_back(Section::open(path));
      if (const auto kind = files_.back().text("kind"); !kind.empty() && kind != "Config") {
        files_.back().refuse("kind", "expected Config; this is not a kubeconfig");
      }
    }
  }

  const std::string& source() const { return source_; }

  std::string currentContext() const {
    for (const Section& file : files_) {
      if (file.has("current-context")) return file.text("current-context");
    }
    throw Refusal(source_ + ": current-context is not set; set it, or pass --context");
  }

  /// `kind` is cluster, user or context.
  Section entry(const std::string& kind, const std::string& name) const {
    const auto isNamed = [&](const Section& entry) { return entry.text("name") == name; };
    for (const Section& file : files_) {
      const std::vector<Section> entries = file.sections(kind + 's');
      const auto found = std::ranges::find_if(entries, isNamed);
      if (found == entries.end()) continue;
      if (std::any_of(found + 1, entries.end(), isNamed)) {
        found->refuse("name", fmt::format("there is more than one {} named {}", kind, model::quote(name)));
      }
      found->refuseOtherKeys({"name", kind});
      return found->section(kind);
    }
    throw Refusal(fmt::format("{}: there is no {} named {}", source_, kind, model::quote(name)));
  }

 private:
  std::string source_;
  std::vector<Section> files_;
};

Connection fromFiles(const Paths& paths, const Options& options) {
  const MergedFiles files(paths);
  const Section context = files.entry("context", options.context.empty() ? files.currentContext() : options.context);
  context.refuseOtherKeys({"cluster", "user", "namespace", "extensions", "name"});
  if (!context.has("cluster")) context.refuse("cluster", "the context names none");

  Connection connection{.source = files.source()};
  if (context.has("namespace")) connection.defaultNamespace = context.text("namespace");
  const Section cluster = files.entry("cluster", context.text("cluster"));
  readCluster(cluster, options.master, connection);
  // As in kubectl, credentials never travel in the clear.
  if (context.has("user") && connection.server.tls) {
    readUser(files.entry("user", context.text("user")), cluster, connection);
  }
  return connection;
}

Address inClusterAddress(const Options& options) {
  if (!options.master.empty()) return serverAddress(options.master, true, "--master");
  std::string host = options.environment("KUBERNETES_SERVICE_HOST");
  if (host.find(':') != std::string::npos && !host.starts_with('[')) host = '[' + host + ']';
  return serverAddress(fmt::format("https://{}:{}", host, options.environment("KUBERNETES_SERVICE_PORT")), true,
                       "KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT");
}

Connection fromServiceAccount(const Options& options) {
  const std::filesystem::path directory = options.serviceAccountDirectory;
  Connection connection{.source = "in-cluster configuration", .server = inClusterAddress(options)};
  const auto refuse = [&](const std::string& cause) { return Refusal(connection.source + ": " + cause); };
  if (!options.context.empty()) throw refuse("--context needs a kubeconfig; pass --kubeconfig");
  if (const auto name = readText(directory / "namespace"); name && !model::trim(*name).empty()) {
    connection.defaultNamespace = model::trim(*name);
  }
  if (!connection.server.tls) return connection;

  connection.tokenFile = directory / "token";
  const auto token = readTokenFile(connection.tokenFile);
  if (!token) throw refuse(token.error().message + "; check automountServiceAccountToken");
  connection.token = *token;
  const auto authority = readText(directory / "ca.crt");
  if (!authority || authority->empty()) {
    throw refuse(fmt::format("{}: {}", (directory / "ca.crt").string(),
                             authority ? "the file is empty" : authority.error().message));
  }
  connection.certificateAuthority = *authority;
  connection.pemFiles.certificateAuthority = directory / "ca.crt";
  return connection;
}

/// As in kubectl, files that do not exist are skipped; but one must, or another cluster might be used by surprise.
Paths listedFiles(const std::string& list) {
  Paths paths;
  for (const std::string_view path : model::split(list, ':')) {
    if (!path.empty() && !isAbsent(path)) paths.emplace_back(path);
  }
  if (paths.empty()) throw Refusal(fmt::format("KUBECONFIG names no file that exists: {}", model::printable(list)));
  return paths;
}

/// As in kubectl, a kubeconfig that chooses no context leaves a pod with its service account.
bool choosesContext(const std::string& path) {
  return isRegularFile(path) && Section::open(path).has("current-context");
}

Connection discover(const Options& options) {
  if (!options.path.empty()) return fromFiles({options.path}, options);
  if (const auto list = options.environment("KUBECONFIG"); !list.empty()) return fromFiles(listedFiles(list), options);

  const bool inPod = !options.environment("KUBERNETES_SERVICE_HOST").empty();
  const bool hasToken = inPod && !isAbsent(options.serviceAccountDirectory + "/token");
  const std::string home = options.environment("HOME");
  const std::string homeConfig = home.empty() ? "" : home + "/.kube/config";
  if (hasToken && options.context.empty() && !choosesContext(homeConfig)) return fromServiceAccount(options);
  if (!home.empty() && !isAbsent(homeConfig)) return fromFiles({homeConfig}, options);
  if (!hasToken && !options.master.empty() && options.context.empty()) {
    return {.source = "--master", .server = serverAddress(options.master, true, "--master")};
  }
  if (inPod) return fromServiceAccount(options);
  throw Refusal("no cluster is configured: pass --kubeconfig, set KUBECONFIG, create ~/.kube/config or run in a pod");
}

}  // namespace

std::string processEnvironment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

model::Result<Connection> load(const Options& options) {
  try {
    Connection connection = discover(options);
    if (connection.proxy) return connection;
    auto proxy = proxyFromEnvironment(connection.server, options);
    if (!proxy) return proxy.error();
    connection.proxy = std::move(*proxy);
    return connection;
  } catch (const std::runtime_error& refusal) {
    return model::Error{refusal.what()};
  }
}

}  // namespace draino::kubeconfig
