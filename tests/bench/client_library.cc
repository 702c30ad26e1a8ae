#include <future>
#include <map>

#include "absl/strings/str_cat.h"
#include "tests/bench/contestant.h"
#include "tests/support/wait.h"
#include "zkgate/client/lock.h"

namespace zkgate::bench {
namespace {

class ClientLibrary : public Contestant {
 public:
  ClientLibrary(std::string gateway, Release release)
      : gateway_(std::move(gateway)), release_(release) {}

  Sample Run(const Workload& workload, absl::Duration duration) override {
    const client::Client& client = ClientWith(workload.connections);
    std::vector<GuardedResource> resources(workload.locks);
    std::promise<absl::Time> go;
    const std::shared_future<absl::Time> deadline = go.get_future();
    std::vector<std::future<Sample>> threads;
    for (int i = 0; i < workload.clients; ++i) {
      const int lock = i % workload.locks;
      threads.push_back(std::async(std::launch::async, [&, lock, deadline] {
        return Cycle(client, absl::StrCat("client/", workload.name, "/", lock), resources[lock],
                     deadline.get());
      }));
    }
    const absl::Time start = test::Now();
    go.set_value(start + duration);

    Sample total;
    for (std::future<Sample>& thread : threads) {
      const Sample part = thread.get();
      total.cycle_ms.insert(total.cycle_ms.end(), part.cycle_ms.begin(), part.cycle_ms.end());
      total.failures += part.failures;
      total.violations += part.violations;
    }
    total.elapsed = test::Now() - start;
    return total;
  }

 private:
  const client::Client& ClientWith(int connections) {
    if (!clients_.contains(connections)) {
      clients_.emplace(
          connections,
          client::Client::Connect({.gateways = gateway_, .connections = connections}).value());
    }
    return clients_.at(connections);
  }

  Sample Cycle(const client::Client& client, const std::string& name, GuardedResource& resource,
               absl::Time deadline) const {
    Sample sample;
    do {
      const absl::Time start = test::Now();
      if (LockAndUnlock(client, name, resource, sample.violations)) {
        sample.cycle_ms.push_back(absl::ToDoubleMilliseconds(test::Now() - start));
      } else {
        ++sample.failures;
      }
    } while (test::Now() < deadline);
    return sample;
  }

  bool LockAndUnlock(const client::Client& client, const std::string& name,
                     GuardedResource& resource, int64_t& violations) const {
    absl::StatusOr<client::Lock> lock = client::Lock::Acquire(client, name);
    if (!lock.ok()) return false;
    if (!resource.Enter(lock->fencing_token())) ++violations;
    resource.Leave();
    return release_ == Release::kSent ? lock->held() : lock->Release().ok();
  }

  std::string gateway_;
  Release release_;
  std::map<int, client::Client> clients_;
};

}  // namespace

std::unique_ptr<Contestant> NewClientLibrary(const std::string& gateway, Release release) {
  return std::make_unique<ClientLibrary>(gateway, release);
}

}  // namespace zkgate::bench
