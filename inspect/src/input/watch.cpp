#include "input/watch.hpp"

namespace hurray::inspect {

std::optional<FileWatch> FileWatch::start(const std::string& path) {
  const std::optional<FileState> state = state_of_file(path);
  return state ? std::optional(FileWatch(path, *state)) : std::nullopt;
}

bool FileWatch::has_changed() const {
  const std::optional<FileState> now = state_of_file(path_);
  return now && now->identity == state_.identity &&
         (now->size != state_.size || now->written != state_.written);
}

}  // namespace hurray::inspect
