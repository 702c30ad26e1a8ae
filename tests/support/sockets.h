#ifndef ZKGATE_TESTS_SUPPORT_SOCKETS_H_
#define ZKGATE_TESTS_SUPPORT_SOCKETS_H_

#include <string>
#include <utility>

namespace zkgate::test {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  ~Descriptor();
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }

 private:
  int fd_;
};

// A free loopback port that the kernel gives to nobody else while this lives. A server that sets
// SO_REUSEADDR can listen on it, again after each restart. Until then connections are refused.
class ReservedPort {
 public:
  ReservedPort();

  int port() const { return port_; }
  std::string address() const;  // "127.0.0.1:PORT"
  int fd() const { return socket_.get(); }

 private:
  Descriptor socket_;
  int port_ = 0;
};

// A blocking connection to a loopback port. Not valid if it was refused.
Descriptor ConnectTo(int port);

// The port of "HOST:PORT".
int PortOf(const std::string& address);

}  // namespace zkgate::test

#endif  // ZKGATE_TESTS_SUPPORT_SOCKETS_H_
