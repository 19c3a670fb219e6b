#include "address.hpp"

#include <arpa/inet.h>
#include <netdb.h>
#include <unistd.h>

#include <climits>
#include <memory>
#include <optional>
#include <stdexcept>
#include <system_error>

namespace fc::web {
namespace {

struct Authority {
  std::string host;  // in lower case, without brackets or a final dot
  std::string port;  // may be empty
  bool is_address = false;
};

std::optional<Authority> parse_authority(std::string text) {
  constexpr size_t kNone = std::string::npos;
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
  Authority parsed;
  if (const size_t colon = text.rfind(':'); colon != kNone && text.back() != ']') {
    parsed.port = text.substr(colon + 1);
    text.erase(colon);
    const bool all_digits = parsed.port.find_first_not_of("0123456789") == kNone;
    if (!all_digits || parsed.port.empty() || parsed.port.size() > 5) return std::nullopt;
    if (std::stoi(parsed.port) > 65535) return std::nullopt;
  }
  const bool bracketed = text.size() > 2 && text.front() == '[' && text.back() == ']';
  if (!text.empty() && text.back() == '.') text.pop_back();
  parsed.host = bracketed ? text.substr(1, text.size() - 2) : text;
  // A link-local address names its interface after a %.
  const std::string address = bracketed ? parsed.host.substr(0, parsed.host.find('%')) : text;
  in6_addr ignored{};
  parsed.is_address = ::inet_pton(bracketed ? AF_INET6 : AF_INET, address.c_str(), &ignored) == 1;
  const bool is_name =
      !text.empty() && text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") == kNone;
  if (!parsed.is_address && !is_name) return std::nullopt;
  return parsed;
}

Authority parse_listen(const std::string& address) {
  const std::optional<Authority> parsed = parse_authority(address);
  if (!parsed || parsed->port.empty()) {
    throw std::invalid_argument("--listen: '" + address +
                                "' is not HOST:PORT, such as 127.0.0.1:9477, [::1]:9477 or 0.0.0.0:9477");
  }
  return *parsed;
}

Listener describe_listener(int fd) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
  ::getsockname(fd, reinterpret_cast<sockaddr*>(&address), &size);
  ::getnameinfo(reinterpret_cast<sockaddr*>(&address), size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
  const std::string shown = address.ss_family == AF_INET6 ? "[" + std::string(host) + "]" : host;
  return {fd, "http://" + shown + ":" + port + "/", shown == "[::1]" || shown.rfind("127.", 0) == 0};
}

}  // namespace

Listener listen_on(const std::string& address) {
  const Authority authority = parse_listen(address);
  const std::string failure = "cannot listen on " + address;
  const addrinfo hints{AI_NUMERICSERV, AF_UNSPEC, SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(authority.host.c_str(), authority.port.c_str(), &hints, &found)) {
    throw std::runtime_error(failure + ": " + ::gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);

  // Of a name's addresses, IPv4 is the one that works where IPv6 is switched off.
  const addrinfo* chosen = found;
  while (chosen->ai_family != AF_INET && chosen->ai_next) chosen = chosen->ai_next;
  const int fd = ::socket(chosen->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd < 0) throw std::system_error(errno, std::generic_category(), failure);
  const int on = 1;
  ::setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  const bool bound = ::bind(fd, chosen->ai_addr, chosen->ai_addrlen) == 0;
  const bool listening = bound && ::listen(fd, SOMAXCONN) == 0;
  if (!listening) {
    const int error = errno;
    ::close(fd);
    throw std::system_error(error, std::generic_category(), failure);
  }
  return describe_listener(fd);
}

HostNames::HostNames(const std::string& listen_address, const std::vector<std::string>& allowed) {
  names_.insert(parse_listen(listen_address).host);
  char own[HOST_NAME_MAX + 1] = "";
  ::gethostname(own, HOST_NAME_MAX);
  if (const std::optional<Authority> name = parse_authority(own)) {
    names_.insert({name->host, name->host + ".local"});
  }
  for (const std::string& text : allowed) {
    const std::optional<Authority> name = parse_authority(text);
    if (!name) {
      throw std::invalid_argument("--allow-host: '" + text +
                                  "' is not one host name, such as cameras.example.org");
    }
    names_.insert(name->host);
  }
}

bool HostNames::expects(const std::string& header) const {
  const std::optional<Authority> name = parse_authority(header);
  return name && (name->is_address || names_.count(name->host) != 0);
}

}  // namespace fc::web
