#include "request.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <stdexcept>

#include "hurray/tensor/composite.hpp"

namespace hurray::conformance {
namespace {

Result<std::vector<Tensor>> assembled(std::vector<Tensor> flat) {
  std::vector<Tensor> whole;
  whole.reserve(flat.size());
  CompositeAssembler assembler;
  for (Tensor& tensor : flat) {
    HURRAY_ASSIGN(std::optional<Tensor> finished, assembler.push(std::move(tensor)));
    if (finished) whole.push_back(std::move(*finished));
  }
  HURRAY_TRY(assembler.finish());
  return whole;
}

}  // namespace

std::vector<std::uint64_t> Request::list(const std::string& name) const {
  const std::string items = text(name);
  std::vector<std::uint64_t> values;
  char* end = nullptr;
  for (const char* next = items.c_str();; next = end) {
    const std::uint64_t value = std::strtoull(next, &end, 10);
    if (end == next) return values;
    values.push_back(value);
  }
}

ReadOptions Request::read_options() const {
  ReadOptions options{.descriptor = {.mode = mode()}};
  const auto cap = [&](const char* name, std::uint64_t& limit) {
    if (has(name)) read(name, limit);
  };
  cap("max_descriptor_length", options.limits.descriptor_size);
  cap("max_tensor_count", options.limits.tensor_count);
  cap("max_buffer_bytes", options.limits.stream_buffer_size);
  cap("max_index_length", options.limits.index_size);
  cap("max_kv_length", options.limits.kv_size);
  return options;
}

ViewOptions Request::view_options() const {
  ViewOptions options{.mode = mode()};
  if (has("sequence_lengths")) options.sequence_lengths = list("sequence_lengths");
  return options;
}

Result<Tensor> Request::tensor(std::size_t i) const {
  Tensor tensor;
  HURRAY_ASSIGN(tensor.descriptor,
                decode_descriptor(bytes(indexed("tensor", i, "descriptor")),
                                  {.mode = is_careless() ? Mode::Permissive : mode()}));
  const std::vector<std::uint64_t> on_device = list(indexed("tensor", i, "on_device"));
  for (std::size_t j = 0;; ++j) {
    const std::string name = indexed("tensor", i, indexed("data", j));
    if (is_careless() ? !has(name) : j == tensor.descriptor.buffers.size()) return tensor;
    // Borrowed where they lie, so that a read past the end meets the host's guard page.
    tensor.buffers.push_back(std::ranges::count(on_device, j) == 0
                                 ? Buffer::borrow(bytes(name))
                                 : Buffer::on_device(nullptr, bytes(name).size()));
  }
}

std::vector<std::size_t> Request::top_level() const {
  std::vector<std::size_t> positions(get<std::size_t>("tensor_count"));
  std::iota(positions.begin(), positions.end(), std::size_t{0});
  std::set<std::uint64_t> members;
  for (std::size_t i = 0; is_careless() && i < positions.size(); ++i) {
    for (const std::uint64_t member : list(indexed("tensor", i, "members"))) {
      if (member <= i) throw std::invalid_argument("a member must be a later tensor in the list");
      members.insert(member);
    }
  }
  std::erase_if(positions, [&](std::size_t i) { return members.contains(i); });
  return positions;
}

Result<Tensor> Request::with_listed_members(std::size_t i) const {
  HURRAY_ASSIGN(Tensor head, tensor(i));
  for (const std::uint64_t member : list(indexed("tensor", i, "members"))) {
    HURRAY_ASSIGN(head.members.emplace_back(),
                  with_listed_members(static_cast<std::size_t>(member)));
  }
  return head;
}

void Request::append_pre_order(std::size_t i, std::vector<std::size_t>& order) const {
  order.push_back(i);
  if (!is_careless()) return;
  for (const std::uint64_t member : list(indexed("tensor", i, "members"))) {
    append_pre_order(static_cast<std::size_t>(member), order);
  }
}

std::vector<std::size_t> Request::pre_order() const {
  std::vector<std::size_t> order;
  for (const std::size_t i : top_level()) append_pre_order(i, order);
  return order;
}

Result<std::vector<Tensor>> Request::listed_tensors() const {
  const std::vector<std::size_t> positions = top_level();
  std::vector<Tensor> listed;
  listed.reserve(positions.size());
  for (const std::size_t i : positions) {
    HURRAY_ASSIGN(listed.emplace_back(), is_careless() ? with_listed_members(i) : tensor(i));
  }
  return listed;
}

Result<std::vector<Tensor>> Request::tensors() const {
  HURRAY_ASSIGN(std::vector<Tensor> listed, listed_tensors());
  if (is_careless()) return listed;
  return assembled(std::move(listed));
}

std::string to_text(double number) { return std::isnan(number) ? "nan" : cat(number); }

}  // namespace hurray::conformance
