#include "commands/dashboard/server.hpp"

#include <fmt/format.h>

#include "commands/dashboard/access.hpp"
#include "dashboard_files.hpp"
#include "draino/kubeconfig/kubeconfig.hpp"

namespace draino::cli::dashboard {
namespace {

constexpr const char* kJson = "application/json; charset=utf-8";
constexpr const char* kContentPolicy =
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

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

void setContent(http::PageReply& response, std::string_view content, const char* type) {
  response.body = content;
  response.headers["Content-Type"] = type;
}

void refuse(http::PageReply& response, int status, const std::string& why) {
  response.status = status;
  setContent(response, why + '\n', "text/plain; charset=utf-8");
}

void sendDocument(Feed& feed, const std::string& name, const http::PageRequest& request, http::PageReply& response) {
  if (name == "freshness") return setContent(response, feed.freshness(), kJson);
  const std::shared_ptr<const Feed::Document> document = feed.ask(name);
  if (!document) return refuse(response, 202, "it is being made; ask again");
  if (!document->content) return refuse(response, 404, document->content.error().message);
  response.headers["ETag"] = document->tag;
  if (request.header("if-none-match") == document->tag) {
    response.status = 304;
  } else {
    setContent(response, *document->content, kJson);
  }
}

void answer(Feed& feed, const Access& access, const http::PageRequest& request, http::PageReply& response) {
  constexpr std::string_view kApi = "/api/";
  if (!namesLoopback(request.header("host"))) return refuse(response, 403, "ask for localhost or 127.0.0.1");
  if (request.method != "GET" && request.method != "HEAD") return refuse(response, 405, "the dashboard only reads");
  const std::optional<std::string> path = access.admit(request, response);
  if (!path)
    return refuse(response, 403, "open the whole address that drainoctl dashboard printed when it last started");
  if (path->empty()) {
    response.status = 302;
    response.headers["Location"] = access.root();
    return;
  }
  if (path->starts_with(kApi)) {
    const bool foreign = request.header("sec-fetch-site").ends_with("-site");
    return foreign ? refuse(response, 403, "only the dashboard's own page may ask")
                   : sendDocument(feed, path->substr(kApi.size()), request, response);
  }
  const std::string name = *path == "/" ? "/index.html" : *path;
  for (const auto& [file, content] : kPageFiles) {
    if (name == fmt::format("/{}", file)) return setContent(response, content, contentTypeOf(file));
  }
  refuse(response, 404, "there is no such page");
}

}  // namespace

model::Result<std::string> serve(int port, std::shared_ptr<Feed> feed) {
  const auto access = Access::make();
  if (!access) return access.error();
  const auto bound = http::serveOnLoopback(port, [&](int chosen) {
    return [feed = std::move(feed), access = access->onPort(chosen)](const http::PageRequest& request) {
      http::PageReply response{.headers = {{"Content-Security-Policy", kContentPolicy},
                                           {"X-Content-Type-Options", "nosniff"},
                                           {"Referrer-Policy", "no-referrer"},
                                           {"Cache-Control", "no-store"}}};
      answer(*feed, access, request, response);
      return response;
    };
  });
  if (!bound) return model::Error{bound.error().message + "; choose another with --port"};
  return fmt::format("http://127.0.0.1:{}{}", *bound, access->root());
}

}  // namespace draino::cli::dashboard
