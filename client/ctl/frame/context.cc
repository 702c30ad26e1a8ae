#include "client/ctl/frame/context.h"

#include <cstdlib>

#include "absl/strings/ascii.h"
#include "zkgate/client/client.h"

namespace zkgate::ctl {

Context::Context() {
  const char* gateways = std::getenv("ZKGATE_GATEWAY");
  if (gateways != nullptr && !absl::StripAsciiWhitespace(gateways).empty()) {
    settings_.gateways = gateways;
  }
}

Context::~Context() = default;

absl::StatusOr<client::Client> Context::Connect() {
  std::unique_ptr<client::Client>& known = clients_[settings_.gateways];
  if (known == nullptr) {
    auto client = client::Client::Connect({.gateways = settings_.gateways});
    if (!client.ok()) return client.status();
    known = std::make_unique<client::Client>(*std::move(client));
  }
  return *known;
}

}  // namespace zkgate::ctl
