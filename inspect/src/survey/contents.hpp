// The tensors of a surveyed input that --tensor selects, and their faults.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hurray/tensor/tensor.hpp"
#include "survey/survey.hpp"

namespace hurray::inspect {

/// A tensor that can be read, with its buffers as views of the input.
struct Item {
  std::string name;
  const Entry* entry = nullptr;  ///< Valid as long as the Contents that gave it.
  Tensor tensor = {};
  std::vector<Item> members = {};  ///< Those of `tensor`, with their names.
  bool has_data = true;            ///< False for a descriptor whose buffers or members are absent.
};

/// A `position` is an entry's place in write order.
class Contents {
 public:
  Contents(const Input& input, const Options& options, Search search = Search::Nearby);

  const Input& input() const { return input_; }
  const Survey& survey() const { return survey_; }
  const std::vector<Entry>& entries() const { return survey_.entries; }

  /// Whether --tensor was given.
  bool is_narrowed() const { return is_narrowed_; }

  /// Whether the tensor's name matches, or that of a head above it.
  bool is_selected(std::size_t position) const { return selected_[position]; }

  /// The selected tensors that can be read, less those that are members of another among them.
  std::vector<std::size_t> items() const;

  /// The position of the tensor or member called `name`, or a NotFound error.
  Result<std::size_t> find(const std::string& name) const;

  /// The position of the tensor whose descriptor or buffer holds the byte at `offset`.
  std::optional<std::size_t> holder_of(std::uint64_t offset) const;

  /// Fails, with the first fault that is in the way, unless the entry is readable.
  Result<Item> item(std::size_t position) const;

  /// The faults of the input as a whole. That --tensor selects nothing is one.
  std::vector<Fault> general_faults() const;

  /// The faults of one entry, each naming it.
  std::vector<Fault> faults_of(std::size_t position) const;

  /// The general faults, then those of each selected tensor, up to a severity.
  std::vector<Fault> faults(Severity least) const;

  /// `error` as a fault of the entry.
  Fault fault_in(const Entry& entry, const Error& error, Severity severity) const;

 private:
  const Input& input_;
  Survey survey_;
  bool is_narrowed_;
  std::vector<bool> selected_;
  std::map<std::string_view, std::size_t> positions_;
};

}  // namespace hurray::inspect
