#include "web.hpp"

#include <csignal>
#include <cstdio>
#include <web_assets.hpp>

#include "address.hpp"
#include "core/posix.hpp"
#include "http.hpp"
#include "metrics.hpp"
#include "previews.hpp"

namespace fc::web {
namespace {

class Site {
 public:
  explicit Site(const Options& options)
      : metrics_only_(options.metrics_only),
        hosts_(options.listen, options.allowed_hosts),
        status_(options.dir),
        previews_(options.dir) {}

  Response answer(const Request& request) {
    if (const std::string host = request.header("Host"); !hosts_.expects(host)) {
      return {403, "this server does not answer to the name '" + host +
                       "'; use its IP address, or start it with --allow-host NAME\n"};
    }
    if (request.path == "/metrics") {
      return {200, metrics_text(*status_.get({})), "text/plain; version=0.0.4; charset=utf-8"};
    }
    if (metrics_only_) return {404, "this server has only /metrics\n"};

    for (const Asset& asset : kAssets) {
      if (request.path == asset.path) return {200, asset.text, asset.type};
    }
    if (request.path == "/status") {
      const std::shared_ptr<const Status> status = status_.get({});
      if (!status->error.empty()) return {503, status->error + "\n"};
      return {200, status->json, "application/json"};
    }
    const std::string prefix = "/preview/";
    if (request.path.rfind(prefix, 0) == 0) return preview(request.path.substr(prefix.size()), request);
    return {404, "there is no such page; try / or /metrics\n"};
  }

  void sweep() { previews_.sweep(); }

 private:
  Response preview(const std::string& name, const Request& request) {
    const std::shared_ptr<const Status> status = status_.get(std::chrono::seconds(1));
    if (!status->error.empty()) return {503, status->error + "\n"};
    const auto found = status->cameras.find(name);
    if (found == status->cameras.end()) return {404, "there is no such camera\n"};
    const CameraFacts& camera = found->second;
    // A header, because no link and no page of another site can send one.
    if (camera.on_demand && request.header("Framecast-Wake").empty()) {
      return {409, "a preview would wake this on_demand camera\n"};
    }
    if (!camera.on_demand && camera.state != "streaming") return {503, camera.reason + "\n"};
    try {
      std::string jpeg = previews_.picture(name, camera);
      return {jpeg.empty() ? 204U : 200U, std::move(jpeg), "image/jpeg"};
    } catch (const std::runtime_error& error) {
      return {503, error.what() + std::string("\n")};
    }
  }

  const bool metrics_only_;
  const HostNames hosts_;
  StatusSource status_;
  Previews previews_;
};

}  // namespace

void serve(const Options& options) {
  Site site(options);
  raise_descriptor_limit();
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGINT);
  sigaddset(&stop, SIGTERM);
  ::pthread_sigmask(SIG_BLOCK, &stop, nullptr);

  const Listener listener = listen_on(options.listen);
  HttpServer server(listener.fd, [&site](const Request& request) { return site.answer(request); });
  std::printf("Serving %s%s\n", listener.url.c_str(), options.metrics_only ? "metrics" : "");
  if (!listener.loopback && !options.metrics_only) {
    std::puts("There is no password: anyone who can reach this port can watch the cameras.");
  }
  std::fflush(stdout);

  const timespec tick{1, 0};
  while (::sigtimedwait(&stop, nullptr, &tick) < 0) {
    server.sweep();
    site.sweep();
  }
}

}  // namespace fc::web
