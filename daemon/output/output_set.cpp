#include "daemon/output/output_set.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "ipc/refusal.hpp"

namespace fc {
namespace {

// In two steps: before gcc 10, an exception inside an aggregate's braces leaks the members already made.
OutputSet::Membership admit(const std::shared_ptr<Output>& output, ReaderTerms terms) {
  auto member = output->join(terms);
  return {output, std::move(member)};
}

}  // namespace

OutputSet::OutputSet(const Context& context, const CameraConfig& config)
    : context_(context), camera_(config.name), input_(expected_shape(config)) {
  List outputs;
  for (const OutputSpec& spec : distinct_outputs(config)) {
    std::vector<std::string> names;
    for (const OutputConfig& output : config.outputs) {
      if (output.spec == spec) names.push_back(output.name);
    }
    outputs.push_back(std::make_shared<Output>(context, camera_, names, spec));
  }
  replace_list(std::move(outputs));
}

void OutputSet::reserve() {
  const std::lock_guard lock(change_mutex_);
  const std::shared_ptr<const List> outputs = list();
  for (const auto& output : *outputs) {
    if (!output->requested()) provide(*output);
  }
}

bool OutputSet::watched() const {
  const std::shared_ptr<const List> outputs = list();
  return std::any_of(outputs->begin(), outputs->end(), [](const auto& output) { return output->watched(); });
}

std::shared_ptr<const OutputSet::List> OutputSet::list() const {
  const std::lock_guard lock(list_mutex_);
  return list_;
}

void OutputSet::replace_list(List list) {
  auto replacement = std::make_shared<const List>(std::move(list));
  const std::lock_guard lock(list_mutex_);
  list_.swap(replacement);
}

std::shared_ptr<Output> OutputSet::find(const OutputSpec& spec, Residence residence) const {
  const std::shared_ptr<const List> outputs = list();
  const auto found = std::find_if(outputs->begin(), outputs->end(), [&](const auto& output) {
    return output->spec() == spec && output->residence() == residence;
  });
  return found == outputs->end() ? nullptr : *found;
}

void OutputSet::provide(Output& output) const {
  if (input_is_real_) {
    output.allocate(*input_);
  } else if (input_) {
    output.reserve(*input_);
  }
}

void OutputSet::provide_or_shut(Output& output) const {
  std::string reason;
  try {
    provide(output);
    return;
  } catch (const ImpossibleOutput& error) {
    reason = error.key + std::string(": ") + error.what();
  } catch (const std::exception& error) {
    if (is_sticky(error)) context_.poison.set();
    if (!output.requested() || context_.poison.is_set()) throw;
    reason = error.what();
  }
  if (output.report().reason.empty()) spdlog::warn("{} gives no frames: {}", output.label(), reason);
  output.shut(reason);
}

void OutputSet::allocate(const InputShape& input) {
  const std::lock_guard lock(change_mutex_);
  const std::shared_ptr<const List> outputs = list();
  // The configured outputs come first in the list, and have first call on memory.
  for (const auto& output : *outputs) {
    if (output->requested() && !(input_ == input)) output->shut({});
  }
  input_ = input;
  input_is_real_ = true;
  for (const auto& output : *outputs) provide_or_shut(*output);
}

void OutputSet::shed_subscribers() {
  const std::lock_guard lock(change_mutex_);
  List outputs = *list(), superseded;
  for (std::shared_ptr<Output>& output : outputs) {
    if (output->requested()) {
      output->shut({});
    } else if (output->ring().has_members()) {
      // A ring cannot drop a member, who might go on taking leases. A new ring has none.
      superseded.push_back(output);
      output =
          std::make_shared<Output>(context_, camera_, output->names(), output->spec(), output->residence());
    }
  }
  replace_list(std::move(outputs));
  for (const auto& output : superseded) {
    output->shut({});
    output->supersede();
  }
}

void OutputSet::close() {
  const std::lock_guard lock(change_mutex_);
  closed_ = true;
  input_is_real_ = false;
  input_.reset();
  const std::shared_ptr<const List> outputs = list();
  for (const auto& output : *outputs) {
    output->shut({});
    output->supersede();
  }
}

OutputSet::Membership OutputSet::join(const OutputSpec& spec, Residence residence, ReaderTerms terms) {
  const std::lock_guard lock(change_mutex_);
  free_departed_locked();
  if (const std::shared_ptr<Output> output = find(spec, residence)) {
    if (!output->report().reason.empty()) provide(*output);  // throws the cause, if it still stands
    return admit(output, terms);
  }
  List outputs = *list();
  size_t count = 0;
  for (const auto& output : outputs) count += output->names().size();
  if (count >= kMaxOutputsPerCamera) {
    throw Refusal(FRAMECAST_ERROR_LIMIT, camera_ + " has reached its limit of " +
                                             std::to_string(kMaxOutputsPerCamera) +
                                             " outputs; ask for the same keys as one of them");
  }
  const std::vector<std::string> names{Output::kRequestedMark + std::to_string(++last_requested_)};
  const auto output = std::make_shared<Output>(context_, camera_, names, spec, residence);
  if (closed_) output->supersede();
  // Joined first, so that the budget is asked for all the slots at once.
  Membership membership = admit(output, terms);
  provide(*output);
  outputs.push_back(output);
  replace_list(std::move(outputs));
  return membership;
}

void OutputSet::leave(Membership membership) {
  const std::lock_guard lock(change_mutex_);
  membership.output->leave(*membership.member);
  if (!membership.output->requested() || membership.output->ring().has_members()) return;
  List outputs = *list();
  outputs.erase(std::find(outputs.begin(), outputs.end(), membership.output));
  replace_list(std::move(outputs));
  departed_.push_back(std::move(membership.output));
}

void OutputSet::free_departed() {
  const std::lock_guard lock(change_mutex_);
  free_departed_locked();
}

void OutputSet::free_departed_locked() {
  const auto unused = [](const std::shared_ptr<Output>& output) { return output.use_count() == 1; };
  departed_.erase(std::remove_if(departed_.begin(), departed_.end(), unused), departed_.end());
}

void OutputSet::sweep() {
  const std::lock_guard lock(change_mutex_);
  const std::shared_ptr<const List> outputs = list();
  for (const auto& output : *outputs) {
    if (output->requested() && !output->report().reason.empty()) provide_or_shut(*output);
    output->sweep();
  }
}

}  // namespace fc
