#include "tests/support/sockets.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/wait.h"

namespace zkgate::test {
namespace {

Descriptor NewSocket() {
  return Descriptor(CheckErrno(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
}

sockaddr_in Loopback(int port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  address.sin_port = htons(port);
  return address;
}

}  // namespace

Descriptor::~Descriptor() {
  if (valid()) close(fd_);
}

ReservedPort::ReservedPort() : socket_(NewSocket()) {
  const int on = 1;
  CheckErrno(setsockopt(fd(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)), "setsockopt");
  sockaddr_in address = Loopback(0);
  socklen_t size = sizeof(address);
  CheckErrno(bind(fd(), reinterpret_cast<sockaddr*>(&address), size), "bind");
  CheckErrno(getsockname(fd(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  port_ = ntohs(address.sin_port);
}

std::string ReservedPort::address() const { return "127.0.0.1:" + std::to_string(port_); }

Descriptor ConnectTo(int port) {
  Descriptor connection = NewSocket();
  sockaddr_in address = Loopback(port);
  if (connect(connection.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)) != 0) {
    return Descriptor();
  }
  return connection;
}

int PortOf(const std::string& address) { return std::stoi(address.substr(address.rfind(':') + 1)); }

}  // namespace zkgate::test
