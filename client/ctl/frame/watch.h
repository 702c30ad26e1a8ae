#ifndef ZKGATE_CLIENT_CTL_FRAME_WATCH_H_
#define ZKGATE_CLIENT_CTL_FRAME_WATCH_H_

#include <string>
#include <utility>

#include "client/ctl/frame/outcome.h"
#include "client/ctl/frame/output.h"
#include "client/ctl/frame/signals.h"
#include "zkgate/client/client.h"

namespace zkgate::ctl {

// Runs one of the library's watches, such as MemberWatch, until a signal or until the output fails.
// Prints `render(view)` for the first view and whenever the text changes.
template <typename Watch, typename Render>
Outcome PrintChanges(const client::Client& client, const std::string& name, Render render) {
  Signals signals;
  const auto watch =
      Watch::Start(client, name, [&, shown = std::string()](const auto& view) mutable {
        const std::string text = render(view);
        if (std::exchange(shown, text) != text && !Print(text)) signals.Wake();
      });
  if (!watch.ok()) return watch.status();
  signals.Wait();
  return kExitOk;
}

}  // namespace zkgate::ctl

#endif  // ZKGATE_CLIENT_CTL_FRAME_WATCH_H_
