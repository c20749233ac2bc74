#include "commands/dashboard/server.hpp"

#include <fmt/format.h>
#include <httplib.h>

#include <cerrno>
#include <system_error>
#include <thread>

#include "commands/dashboard/access.hpp"
#include "dashboard_files.hpp"
#include "draino/kubeconfig/kubeconfig.hpp"

namespace draino::cli::dashboard {
namespace {

constexpr const char* kJson = "application/json; charset=utf-8";

/// Any site can make its own name resolve to 127.0.0.1, and its scripts could then read the page.
bool namesLoopback(const std::string& hostHeader) {
  if (hostHeader.find_first_of("/@") != std::string::npos) return false;
  const auto address = kubeconfig::parseAddress(hostHeader);
  return address && (address->host == "localhost" || address->host == "127.0.0.1" || address->host == "::1");
}

const char* contentTypeOf(std::string_view file) {
  if (file.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (file.ends_with(".svg")) return "image/svg+xml";
  return file.ends_with(".css") ? "text/css; charset=utf-8" : "text/html; charset=utf-8";
}

void refuse(httplib::Response& response, int status, const std::string& why) {
  response.status = status;
  response.set_content(why + '\n', "text/plain; charset=utf-8");
}

void sendDocument(Feed& feed, const std::string& name, const httplib::Request& request, httplib::Response& response) {
  if (name == "freshness") return response.set_content(feed.freshness(), kJson);
  const std::shared_ptr<const Feed::Document> document = feed.ask(name);
  if (!document) return refuse(response, 202, "it is being made; ask again");
  if (!document->content) return refuse(response, 404, document->content.error().message);
  response.set_header("ETag", document->tag);
  if (request.get_header_value("If-None-Match") == document->tag) {
    response.status = 304;
  } else {
    response.set_content(*document->content, kJson);
  }
}

void answer(Feed& feed, const Access& access, const httplib::Request& request, httplib::Response& response) {
  constexpr std::string_view kApi = "/api/";
  response.status = 200;
  if (!namesLoopback(request.get_header_value("Host"))) return refuse(response, 403, "ask for localhost or 127.0.0.1");
  if (request.method != "GET" && request.method != "HEAD") return refuse(response, 405, "the dashboard only reads");
  const std::optional<std::string> path = access.admit(request, response);
  if (!path)
    return refuse(response, 403, "open the whole address that drainoctl dashboard printed when it last started");
  if (path->empty()) return response.set_redirect(access.root());
  if (path->starts_with(kApi)) {
    const bool foreign = request.get_header_value("Sec-Fetch-Site").ends_with("-site");
    return foreign ? refuse(response, 403, "only the dashboard's own page may ask")
                   : sendDocument(feed, path->substr(kApi.size()), request, response);
  }
  const std::string name = *path == "/" ? "/index.html" : *path;
  for (const auto& [file, content] : kPageFiles) {
    if (name == fmt::format("/{}", file))
      return response.set_content(content.data(), content.size(), contentTypeOf(file));
  }
  refuse(response, 404, "there is no such page");
}

}  // namespace

model::Result<std::string> serve(int port, std::shared_ptr<Feed> feed) {
  const auto server = std::make_shared<httplib::Server>();
  server->set_socket_options([](socket_t socket) {
    // The default, SO_REUSEPORT, would let two dashboards share a port unnoticed.
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  // An idle connection would hold one of the few threads.
  server->set_keep_alive_max_count(1);
  server->set_keep_alive_timeout(1);
  server->set_default_headers(
      {{"Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Referrer-Policy", "no-referrer"},
       {"Cache-Control", "no-store"}});
  const std::string host = "127.0.0.1";
  const int bound = port == 0 ? server->bind_to_any_port(host) : (server->bind_to_port(host, port) ? port : -1);
  if (bound < 0) {
    return model::Error{fmt::format("cannot listen on {}:{}: {}; choose another with --port", host, port,
                                    std::generic_category().message(errno))};
  }
  const auto access = Access::forPort(bound);
  if (!access) return access.error();
  server->set_pre_routing_handler(
      [feed = std::move(feed), access = *access](const httplib::Request& request, httplib::Response& response) {
        // Brotli at the library's setting takes seconds for a large cluster, and loopback gains nothing by it.
        const_cast<httplib::Request&>(request).headers.erase("Accept-Encoding");
        answer(*feed, access, request, response);
        return httplib::Server::HandlerResponse::Handled;
      });
  std::thread([server] { server->listen_after_bind(); }).detach();
  return fmt::format("http://{}:{}{}", host, bound, access->root());
}

}  // namespace draino::cli::dashboard
