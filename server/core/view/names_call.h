#ifndef ZKGATE_SERVER_CORE_VIEW_NAMES_CALL_H_
#define ZKGATE_SERVER_CORE_VIEW_NAMES_CALL_H_

#include <optional>
#include <set>
#include <string>

#include "server/core/call/single_request_call.h"
#include "server/core/view/tree_search.h"

namespace zkgate::core {

// Answers with the names that a TreeSearch finds.
template <typename Request, typename Response>
class NamesCall : public SingleRequestCall<Request> {
 public:
  using SingleRequestCall<Request>::SingleRequestCall;

 protected:
  using Field = google::protobuf::RepeatedPtrField<std::string>* (Response::*)();

  void Search(const std::string& root, TreeSearch::Kind kind, Field field) {
    search_.emplace(this->session(), root, kind, [this, field](const std::set<std::string>& names) {
      Response response;
      (response.*field)()->Add(names.begin(), names.end());
      this->Respond(response);
    });
  }

 private:
  void OnEnded() override {
    if (search_) search_->Stop();
  }

  std::optional<TreeSearch> search_;
};

}  // namespace zkgate::core

#endif  // ZKGATE_SERVER_CORE_VIEW_NAMES_CALL_H_
